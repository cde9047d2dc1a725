#include "gpu_bridge/cpu/counting/tally.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "gpu_bridge/cpu/counting/cache_walk.h"

namespace gpuvp::bridge::cpu {
namespace counting {
namespace {

double real(u64 count) { return static_cast<double>(count); }
u64 whole(double count) { return std::llround(count); }
/// 1 if there is nothing to tell by.
double share(u64 part, u64 all) { return all == 0 ? 1 : real(part) / real(all); }

void count_work(const Work& work, KernelCounters& counters) {
  counters.machine_instructions = whole(work.instructions());
  counters.logic_operations = whole(work.logic);
  counters.multiply_operations = whole(work.multiply + 2 * work.wide_multiply);
  counters.fp32_operations = whole(work.fp32);
  counters.fp64_operations = whole(work.fp64);
  counters.special_operations = whole(work.special);
  counters.shuffles = whole(work.shuffles);
  counters.barriers = whole(work.barriers);
}

/// Adds what the sample shows of each memory instruction, times how often it ran in all blocks.
void count_requests(const Watcher& watcher, std::span<const double> executions, std::span<const CacheOutcome> outcomes,
                    KernelCounters& counters) {
  for (std::size_t index = 0; index < executions.size(); ++index) {
    if (watcher.seen[index].requests == 0) continue;
    KernelCounters seen = watcher.seen[index].counters;
    const CacheOutcome& outcome = outcomes[index];
    seen.l2_read_sectors = whole(real(seen.l2_read_sectors) * share(outcome.missed_sectors, outcome.sectors));
    for (u64* lines : {&seen.l2_read_lines, &seen.l2_lines, &seen.l2_irregular_lines})
      *lines = whole(real(*lines) * share(outcome.missed_lines, outcome.lines));
    add_counters(counters, seen, executions[index] / real(watcher.seen[index].requests));
  }
}

/// The part of all waits for memory that are longer than a hit in the L1 cache. A wait is as long as its slowest load.
double share_of_slow_waits(const KernelCosts& costs, const Watcher& watcher, std::span<const double> executions,
                           std::span<const CacheOutcome> outcomes) {
  std::vector<double> runs(costs.memory_waits.size()), slow_loads(runs.size());
  for (std::size_t index = 0; index < executions.size(); ++index) {
    const u32 region = costs.memory_instructions[index].region;
    if (region == none) continue;
    const Watcher::Seen& seen = watcher.seen[index];
    runs[region] = std::max(runs[region], executions[index]);
    slow_loads[region] += executions[index] * share(seen.counters.global_requests, seen.requests) *
                          share(outcomes[index].slow_requests, outcomes[index].requests);
  }
  double waits = 0, slow_waits = 0;
  for (std::size_t region = 0; region < runs.size(); ++region) {
    waits += runs[region] * costs.memory_waits[region];
    slow_waits += std::min(runs[region] * costs.memory_waits[region], slow_loads[region]);
  }
  return waits > 0 ? slow_waits / waits : 0;
}

}  // namespace
}  // namespace counting

using counting::real;
using counting::whole;

struct Tally::Blocks {
  const KernelCosts& costs;
  const Launch& launch;
  counting::Sample sample;
  std::optional<counting::Watcher> watcher;  ///< once a block of the sample has come
  PathLength all_paths, longest_path;
  __uint128_t squared_cycles = 0;

  counting::Watcher& start_watching() {
    if (!watcher) watcher.emplace(costs, divide_up(launch.block.volume(), warp_size), sample.size());
    return *watcher;
  }
};

Tally::Tally(const KernelCosts& costs, const Launch& launch)
    : runs_(costs.segments.size()),
      blocks_(std::make_unique<Blocks>(Blocks{costs, launch, counting::Sample(launch.grid.volume())})) {}

Tally::~Tally() = default;

void Tally::start_block(u64 number) {
  watched_warps_ = blocks_->sample.contains(number) ? ~u32{0} : 0;
  if (watched_warps_ != 0) blocks_->start_watching().start_block(number);
}

void Tally::end_block(const PathLength& path) {
  blocks_->all_paths += path;
  blocks_->squared_cycles += __uint128_t{path.cycles} * path.cycles;
  blocks_->longest_path.raise_to(path);
}

void Tally::watch(unsigned warp, const MemoryRequest& request) { blocks_->start_watching().watch(warp, request); }

KernelCounters Tally::add_up(std::span<Tally* const> tallies) {
  std::vector<SegmentRuns>& runs = tallies.front()->runs_;
  Blocks& blocks = *tallies.front()->blocks_;
  counting::Watcher& watcher = blocks.start_watching();
  for (Tally* other : tallies.subspan(1)) {
    for (std::size_t segment = 0; segment < runs.size(); ++segment) {
      runs[segment].warps += other->runs_[segment].warps;
      runs[segment].idle_lanes += other->runs_[segment].idle_lanes;
    }
    blocks.all_paths += other->blocks_->all_paths;
    blocks.squared_cycles += other->blocks_->squared_cycles;
    blocks.longest_path.raise_to(other->blocks_->longest_path);
    if (other->blocks_->watcher) watcher.absorb(*other->blocks_->watcher);
  }

  const KernelCosts& costs = blocks.costs;
  KernelCounters counters;
  counting::Work work;
  for (std::size_t segment = 0; segment < runs.size(); ++segment) {
    const u64 instructions = costs.segments[segment].instructions;
    counters.warp_instructions += instructions * runs[segment].warps;
    counters.thread_instructions += instructions * (runs[segment].warps * warp_size - runs[segment].idle_lanes);
    work.add(costs.segments[segment].work, real(runs[segment].warps));
  }
  counting::count_work(work, counters);

  // Only the sample tells how often a guard lets its instruction run.
  const double block_scale = real(blocks.launch.grid.volume()) / real(blocks.sample.size());
  std::vector<double> executions;
  for (const counting::MemoryInstruction& instruction : costs.memory_instructions) {
    const double reached = real(runs[instruction.segment].warps), seen = real(watcher.seen[executions.size()].requests);
    executions.push_back(instruction.is_guarded ? std::min(reached, seen * block_scale) : reached);
  }
  const std::vector<counting::CacheOutcome> outcomes =
      counting::walk_through_cache({costs, blocks.launch, executions}, watcher, counters);
  counting::count_requests(watcher, executions, outcomes, counters);

  const double misses_per_part =
      counting::share_of_slow_waits(costs, watcher, executions, outcomes) / PathLength::parts_of_wait;
  counters.path_cycles = blocks.all_paths.cycles;
  counters.path_misses = whole(real(blocks.all_paths.memory_waits) * misses_per_part);
  counters.longest_path_cycles = blocks.longest_path.cycles;
  counters.longest_path_misses = whole(real(blocks.longest_path.memory_waits) * misses_per_part);
  const double count = real(blocks.launch.grid.volume()), mean = real(counters.path_cycles) / count;
  counters.path_cycles_deviation =
      whole(std::sqrt(std::max(0.0, static_cast<double>(blocks.squared_cycles) / count - mean * mean)));
  return counters;
}

}  // namespace gpuvp::bridge::cpu
