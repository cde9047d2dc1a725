#include "gpu_bridge/cpu/counting/tally.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {

struct KernelCosts {
  std::vector<u32> instructions;  ///< of each segment
};

struct Tally::Blocks {
  const KernelCosts& costs;
  PathLength all_paths, longest_path;
};

std::shared_ptr<const KernelCosts> cost_kernel(Kernel& kernel) {
  constexpr u64 cycles_per_instruction = 4;
  auto costs = std::make_shared<KernelCosts>();
  costs->instructions.resize(kernel.segment_count);
  for (Function& function : kernel.functions) {
    for (Segment& segment : function.segments) {
      costs->instructions[segment.number] = segment.instructions;
      segment.length = {cycles_per_instruction * segment.instructions};
    }
  }
  return costs;
}

Tally::Tally(const KernelCosts& costs, const Launch& /*launch*/)
    : runs_(costs.instructions.size()), blocks_(new Blocks{costs}) {}

Tally::~Tally() = default;

void Tally::start_block(u64 /*number*/) {}

void Tally::end_block(const PathLength& path) {
  blocks_->all_paths += path;
  blocks_->longest_path.raise_to(path);
}

void Tally::watch(unsigned /*warp*/, const MemoryRequest& /*request*/) {}

KernelCounters Tally::add_up(std::span<Tally* const> tallies) {
  KernelCounters counters;
  for (const Tally* tally : tallies) {
    for (std::size_t segment = 0; segment < tally->runs_.size(); ++segment) {
      const SegmentRuns& runs = tally->runs_[segment];
      const u64 instructions = tally->blocks_->costs.instructions[segment];
      counters.warp_instructions += instructions * runs.warps;
      counters.thread_instructions += instructions * (runs.warps * warp_size - runs.idle_lanes);
    }
    counters.path_cycles += tally->blocks_->all_paths.cycles;
    counters.longest_path_cycles = std::max(counters.longest_path_cycles, tally->blocks_->longest_path.cycles);
  }
  return counters;
}

}  // namespace gpuvp::bridge::cpu
