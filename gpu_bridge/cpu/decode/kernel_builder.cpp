#include "gpu_bridge/cpu/decode/kernel_builder.h"

#include <algorithm>

#include "gpu_bridge/cpu/counting/tally.h"
#include "gpu_bridge/cpu/decode/function_builder.h"
#include "gpu_bridge/cpu/decode/lifetimes.h"

namespace gpuvp::bridge::cpu {

Kernel decode_kernel(const ptx::Program& program, const ptx::Symbol& kernel, bool use_avx2) {
  return KernelBuilder(program, kernel, use_avx2).build();
}

KernelBuilder::KernelBuilder(const ptx::Program& program, const ptx::Symbol& kernel, bool use_avx2)
    : program_(program),
      use_avx2_(use_avx2),
      functions_(program.reachable_from(kernel)),
      shared_layout_(program.shared_layout(functions_)) {}

Kernel KernelBuilder::build() {
  kernel_.static_shared = shared_layout_.size;
  ptx::Layout parameters;
  for (const ptx::Variable& parameter : functions_.front()->function->parameters) parameters.add(parameter);
  kernel_.parameter_bytes = parameters.size;

  for (const ptx::Symbol* symbol : functions_) {
    if (!symbol->function->is_kernel) kernel_.function_at_address[symbol->address] = kernel_.functions.size();
    Function& function = kernel_.functions.emplace_back(FunctionBuilder(*this, *symbol).build());
    for (Segment& segment : function.segments) segment.number = kernel_.segment_count++;
  }
  kernel_.costs = cost_kernel(kernel_);
  return std::move(kernel_);
}

Value KernelBuilder::constant(u64 bits, Width width) {
  if (width == Width::predicate) bits = bits != 0 ? all_lanes : 0;
  if (width != Width::double_word) bits = static_cast<u32>(bits);
  const auto [place, is_new] = constants_.try_emplace({bits, width});
  if (is_new) {
    place->second = new_uniform(width);
    constant_at_offset_[place->second.offset] = bits;
    const bool is_wide = width == Width::double_word;
    for (Row& row : std::span(kernel_.uniform_bank).last(is_wide ? 2 : 1)) {
      for (unsigned word = 0; word < warp_size; ++word) {
        row[word] = static_cast<u32>(is_wide && word % 2 == 1 ? bits >> 32 : bits);
      }
    }
  }
  return {place->second, width};
}

std::optional<u64> KernelBuilder::constant_bits(Slot slot) const {
  const auto found = constant_at_offset_.find(slot.offset);
  if (slot.bank != Bank::uniform || found == constant_at_offset_.end()) return std::nullopt;
  return found->second;
}

Slot KernelBuilder::compute_uniform(Step step, Width width) {
  const bool by_block = step.variation == Variation::by_block ||
                        std::ranges::any_of(step.input_slots(), [&](Slot input) { return varies_by_block(input); });
  std::vector<Step>& prelude = by_block ? kernel_.preludes.block : kernel_.preludes.launch;
  if (const Step* known = find_same(prelude, step)) return known->operands[0];
  const Slot result = step.operands[0] = new_uniform(width);
  if (by_block) block_values_.insert(result.offset);
  prelude.push_back(step);
  return result;
}

Slot KernelBuilder::new_uniform(Width width) {
  const std::size_t row = kernel_.uniform_bank.size();
  kernel_.uniform_bank.resize(row + (width == Width::double_word ? 2 : 1));
  return {Bank::uniform, static_cast<u32>(row * sizeof(Row))};
}

}  // namespace gpuvp::bridge::cpu
