#include "gpu_bridge/cpu/decode/function_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu_bridge/cpu/decode/decoder.h"
#include "gpu_bridge/cpu/decode/passes.h"
#include "gpu_bridge/cpu/instructions/table.h"
#include "gpu_bridge/cpu/warp.h"

namespace gpuvp::bridge::cpu {
namespace {

void fail_as_unsupported(Warp& warp, const Step& step) {
  warp.fail(step, first_lane(warp.active()), KernelFault::Kind::unsupported,
            warp.frame().function->unsupported[step.immediate]);
}

}  // namespace

FunctionBuilder::FunctionBuilder(KernelBuilder& kernel, const ptx::Symbol& symbol)
    : kernel_(kernel), unit_(symbol.unit), source_(*symbol.function), names_(source_) {
  function_.unit = &kernel.program().unit(unit_);
  function_.source = &source_;
}

Function FunctionBuilder::build() {
  lay_out_frame();
  new_segment();
  for (const ptx::Label& label : source_.labels) {
    if (names_.mentions(label.name) > 0 && label.targets.empty()) segment_at(label);
  }
  static const ptx::Instruction final_return = {.opcode = "ret"};
  for (u32 index = 0; index <= source_.instructions.size(); ++index) {
    if (const auto start = segment_of_instruction_.find(index); start != segment_of_instruction_.end()) {
      segment().next = start->second;
      segment_ = start->second;
    }
    decode(index < source_.instructions.size() ? source_.instructions[index] : final_return, index);
  }
  order_segments(function_.segments);
  const Draft draft = {kernel_, function_, widths_, is_kernel() ? &kernel_.preludes() : nullptr};
  remove_repeated_work(draft);
  fuse_steps(draft);
  remove_unused_steps(draft);
  note_computed_loads(draft);
  if (is_kernel()) find_barriers_for_all(draft);
  if (kernel_.uses_avx2()) {
    add_surveys(draft);
    remove_repeated_work(draft);
  }
  allocate_registers(draft);
  return std::move(function_);
}

void FunctionBuilder::lay_out_frame() {
  const auto place = [&](const ptx::Variable& variable) {
    const u64 offset = frame_.add(variable);
    if (frame_.size > local_memory_limit) {
      throw RequestError(fmt::format("{} needs more than the {} of local memory that a thread can have", source_.name,
                                     to_text(Bytes{local_memory_limit})));
    }
    function_.local_alignment = std::max(function_.local_alignment, variable.alignment);
    return Parameter{static_cast<u32>(offset), static_cast<u32>(variable.size)};
  };
  for (const ptx::Variable& variable : source_.variables) {
    if (variable.space == ptx::Space::local || variable.space == ptx::Space::parameter) place(variable);
  }
  for (const ptx::Variable& result : source_.results) function_.signature.results.push_back(place(result));
  for (const ptx::Variable& parameter : source_.parameters) {
    if (is_kernel()) {
      kernel_parameters_.add(parameter);
    } else {
      function_.signature.arguments.push_back(place(parameter));
    }
  }
  function_.local_size = static_cast<u32>(frame_.size);
}

void FunctionBuilder::decode(const ptx::Instruction& instruction, u32 index) {
  if (segment().instructions++ == 0) segment().first_instruction = index;
  segment().source = &instruction;
  const u32 first_segment = segment_;
  const std::size_t first_step = segment().steps.size();
  Decoder decoder(*this, instruction);
  try {
    decoder.decode(find_instruction(decoder.name()));
  } catch (const Unsupported& reason) {
    segment_ = first_segment;
    segment().steps.resize(first_step);
    segment().branch = {};
    segment().taken = Segment::none;
    decoder.emit({fail_as_unsupported}).immediate = function_.unsupported.size();
    function_.unsupported.push_back(
        fmt::format("reached \"{}\", which the cpu back end cannot run: {}", instruction.opcode, reason.what()));
  }
}

Value FunctionBuilder::new_temporary(Width width) {
  widths_.push_back(width);
  return {{Bank::registers, static_cast<u32>(widths_.size() - 1)}, width, true};
}

Value FunctionBuilder::register_of(Names::Found found) {
  const ptx::Variable& variable = *found.variable;
  if (variable.size > 8 || variable.size != variable.type.size)
    throw Unsupported("it has a vector or 128-bit register");
  if (frame_place(variable)) throw Unsupported("it has a parameter that is passed in a register");
  const auto [place, is_new] = registers_.try_emplace({&variable, found.index});
  if (is_new) place->second = {new_temporary(width_of(variable.type)).slot, width_of(variable.type)};
  return place->second;
}

Value FunctionBuilder::carry_flag() {
  if (!carry_flag_) carry_flag_ = Value{new_temporary(Width::word).slot, Width::word};
  return *carry_flag_;
}

std::optional<Parameter> FunctionBuilder::frame_place(const ptx::Variable& variable) const {
  const auto found = frame_.offsets.find(&variable);
  if (found == frame_.offsets.end()) return std::nullopt;
  return Parameter{static_cast<u32>(found->second), static_cast<u32>(variable.size)};
}

std::optional<u64> FunctionBuilder::kernel_parameter_offset(const ptx::Variable& variable) const {
  const auto found = kernel_parameters_.offsets.find(&variable);
  return found == kernel_parameters_.offsets.end() ? std::nullopt : std::optional(found->second);
}

u32 FunctionBuilder::add_call(Signature call) {
  function_.calls.push_back(std::move(call));
  return static_cast<u32>(function_.calls.size() - 1);
}

u32 FunctionBuilder::new_segment() {
  function_.segments.emplace_back();
  return static_cast<u32>(function_.segments.size() - 1);
}

u32 FunctionBuilder::segment_at(const ptx::Label& label) {
  if (!label.targets.empty()) throw Unsupported("a list of targets is used as a label");
  const auto [place, is_new] = segment_of_instruction_.try_emplace(label.instruction);
  if (is_new) place->second = new_segment();
  return place->second;
}

void FunctionBuilder::end_segment(bool falls_through) {
  const u32 following = new_segment();
  if (falls_through) segment().next = following;
  segment_ = following;
}

}  // namespace gpuvp::bridge::cpu
