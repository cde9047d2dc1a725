#include "gpu_bridge/cpu/block.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpuvp::bridge::cpu {
namespace {

/// About a tenth of a millisecond's worth of warp instructions.
constexpr u64 supervision_interval = 1 << 14;

struct Faulted {
  KernelFault fault;
};

/// With as many coordinates as the launch uses.
std::string coordinates(Dim3 index, Dim3 size) {
  if (size.z > 1) return fmt::format("({},{},{})", index.x, index.y, index.z);
  return size.y > 1 ? fmt::format("({},{})", index.x, index.y) : std::to_string(index.x);
}

}  // namespace

Block::Block(Grid& grid)
    : grid_(grid),
      shared_(grid.kernel.static_shared + grid.launch.dynamic_shared.count),
      next_supervision_(supervision_interval),
      segment_runs_(grid.kernel.segment_count),
      sites_(grid.kernel.site_count) {
  const u64 warps = divide_up(grid.launch.block.volume(), warp_size);
  warps_.reserve(warps);
  for (unsigned number = 0; number < warps; ++number) warps_.emplace_back(*this, number);
}

void Block::run(Batch& batch) {
  batch_ = &batch;
  Outcome& outcome = batch.outcome();
  for (u64 number = batch.first_block(); number < batch.end_block() && !outcome.fault; ++number) {
    start(number);
    try {
      run_warps();
    } catch (Faulted& faulted) {
      outcome.fault = std::move(faulted.fault);
    }
    outcome.instructions += instructions_ - block_start_;
    note_path_length();
  }
}

void Block::start(u64 number) {
  const Dim3 size = grid_.launch.grid;
  number_ = number;
  index_ = {static_cast<u32>(number % size.x), static_cast<u32>(number / size.x % size.y),
            static_cast<u32>(number / size.x / size.y)};
  std::ranges::fill(shared_, std::byte{0});
  for (const unsigned used : LanesOf{std::exchange(used_barriers_, 0)}) barriers_[used] = {};
  for (Warp& warp : warps_) warp.start();
  live_warps_ = static_cast<u32>(warps_.size());
  block_start_ = instructions_;
  plan_next_check();
  traffic_.start_block();
}

void Block::run_warps() {
  while (live_warps_ > 0) {
    bool any_ran = false;
    for (Warp& warp : warps_) {
      if (!warp.can_run()) continue;
      any_ran = true;
      warp.run();
      if (warp.live_lanes() == 0) {
        --live_warps_;
        for (const unsigned number : LanesOf{used_barriers_}) release_if_complete(barriers_[number]);
      } else if (const std::optional<BarrierRequest> request = warp.barrier_request()) {
        arrive(warp, *request);
      }
    }
    if (any_ran) continue;
    // A warp that cannot even agree with itself on a barrier is the likelier cause.
    const auto is_live = [](const Warp& warp) { return warp.live_lanes() != 0; };
    const auto split =
        std::ranges::find_if(warps_, [&](const Warp& warp) { return is_live(warp) && !warp.barrier_request(); });
    (split != warps_.end() ? split : std::ranges::find_if(warps_, is_live))->fail_as_stuck();
  }
}

void Block::arrive(Warp& warp, const BarrierRequest& request) {
  Barrier& barrier = barriers_[request.barrier];
  used_barriers_ |= 1U << request.barrier;
  barrier.expected_warps = static_cast<u32>(divide_up(request.threads, warp_size));
  ++barrier.arrived_warps;
  if (request.counts_predicates)
    barrier.true_predicates += std::popcount(warp.exchange().predicate & warp.live_lanes());
  barrier.clock.raise_to(warp.clock());
  if (request.waits) {
    barrier.waiting |= 1U << warp.number();
  } else {
    warp.pass_barrier();
  }
  release_if_complete(barrier);
}

void Block::release_if_complete(Barrier& barrier) {
  if (barrier.arrived_warps == 0) return;
  if (barrier.arrived_warps < (barrier.expected_warps != 0 ? barrier.expected_warps : live_warps_)) return;
  for (const unsigned number : LanesOf{barrier.waiting}) {
    Warp& warp = warps_[number];
    warp.exchange().result.fill(barrier.true_predicates);
    warp.clock() = barrier.clock;
    warp.pass_barrier();
  }
  barrier = {};
}

void Block::plan_next_check() {
  const u64 allowed = std::min(grid_.launch.watchdog.instructions_per_block, UINT64_MAX - block_start_);
  next_check_ = std::min(next_supervision_, block_start_ + allowed);
}

void Block::check_progress(const Warp& warp, const Segment& segment, LaneMask lanes) {
  const u64 limit = grid_.launch.watchdog.instructions_per_block;
  if (instructions_ - block_start_ > limit) {
    fail(warp.thread(first_lane(lanes)), KernelFault::Kind::watchdog,
         fmt::format("was still running when its block had used the watchdog's {} warp instructions", limit),
         warp.frame().source_line(*segment.source));
  }
  grid_.supervise(*batch_);
  next_supervision_ = instructions_ + supervision_interval;
  plan_next_check();
}

void Block::fail(Dim3 thread, KernelFault::Kind kind, std::string_view what, std::string_view source_line) const {
  throw Faulted{{kind, fmt::format("block {}, thread {} {} ({})", coordinates(index_, grid_.launch.grid),
                                   coordinates(thread, grid_.launch.block), what, source_line)}};
}

u8* Block::marks_of(const Mapping& mapping) {
  u8*& marks = marks_[&mapping];
  if (marks == nullptr) marks = grid_.footprint.marks_of(mapping);
  return marks;
}

void Block::note_path_length() {
  PathLength path;
  for (Warp& warp : warps_) path.raise_to(warp.clock());
  all_paths_ += path;
  longest_path_.raise_to(path);
  Outcome& outcome = batch_->outcome();
  outcome.longest_path_cycles = std::max(outcome.longest_path_cycles, path.cycles);
}

void Block::add_instructions_to(KernelCounters& counters) const {
  const std::array<u64*, pipeline_count> operations = {&counters.integer_operations,  &counters.fp32_operations,
                                                       &counters.fp64_operations,     &counters.special_operations,
                                                       &counters.exchange_operations, &counters.other_operations};
  for (const Function& function : grid_.kernel.functions) {
    for (const Segment& segment : function.segments) {
      for (std::size_t pipeline = 0; pipeline < pipeline_count; ++pipeline) {
        *operations[pipeline] += segment_runs_[segment.number] * segment.operations[pipeline];
      }
    }
  }
  counters.thread_instructions += thread_instructions_;
  counters.path_cycles += all_paths_.cycles;
  counters.path_memory_waits += all_paths_.memory_waits;
  counters.longest_path_memory_waits = std::max(counters.longest_path_memory_waits, longest_path_.memory_waits);
}

}  // namespace gpuvp::bridge::cpu
