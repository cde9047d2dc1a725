#include "gpu_bridge/cpu/counting/costs.h"

#include <algorithm>

#include "gpu_bridge/cpu/counting/tally.h"

namespace gpuvp::bridge::cpu {
namespace counting {
namespace {

MemoryInstruction::Kind kind_of(const Statement& access, const Listing& listing) {
  using enum MemoryInstruction::Kind;
  if (access.name == "st") return store;
  if (!access.is({"atom", "red"})) {
    const bool is_coherent = access.has("volatile") || access.has("relaxed") || access.has("acquire");
    return is_coherent || access.has("cg") || access.has("cv") ? uncached_load : load;
  }
  if (access.type.is_floating()) return floating_atomic;
  const bool has_one_address = access.base == none || !listing.registers[access.base].varies;
  const u64* amount = access.literal(access.source->operands.size() - 1);
  if (has_one_address && !access.has("cas") && !access.has("exch") && !access.has("inc") && !access.has("dec") &&
      (access.type.size == 4 || amount != nullptr)) {
    return combined_atomic;
  }
  return access.has("add") && amount != nullptr && *amount == 1 && !listing.is_used(access) ? increment : atomic;
}

void cost_function(Function& function, KernelCosts& costs) {
  const Listing listing(*function.source);
  std::vector<Translation> code = translate(listing);
  fuse(listing, code);
  const Schedule times = schedule(listing, code);

  std::vector<u32> region_of(code.size());
  for (const Region& region : times.regions) {
    std::fill(region_of.begin() + region.first, region_of.begin() + region.end, costs.memory_waits.size());
    costs.memory_waits.push_back(region.memory_waits);
  }
  for (Segment& segment : function.segments) {
    SegmentCost& cost = costs.segments[segment.number];
    cost.instructions = segment.instructions;
    segment.length = {};
    const u32 end = std::min<u32>(segment.first_instruction + segment.instructions, code.size());
    for (u32 index = segment.first_instruction; index < end; ++index) {
      cost.work.add(code[index].work);
      segment.length += times.steps[index];
      const Statement& statement = listing.statements[index];
      if (code[index].access_size == 0) continue;
      costs.index_of[statement.source] = costs.memory_instructions.size();
      costs.memory_instructions.push_back({.kind = kind_of(statement, listing),
                                           .is_guarded = statement.is_guarded(),
                                           .is_copy = statement.name == "cp",
                                           .size = code[index].access_size,
                                           .segment = segment.number,
                                           .region = listing.is_used(statement) ? region_of[index] : none});
    }
  }
}

}  // namespace
}  // namespace counting

std::shared_ptr<const KernelCosts> cost_kernel(Kernel& kernel) {
  auto costs = std::make_shared<KernelCosts>();
  costs->segments.resize(kernel.segment_count);
  costs->static_shared = kernel.static_shared;
  for (Function& function : kernel.functions) counting::cost_function(function, *costs);
  return costs;
}

}  // namespace gpuvp::bridge::cpu
