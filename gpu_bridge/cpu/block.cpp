#include "gpu_bridge/cpu/block.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpuvp::bridge::cpu {
namespace {

/// A fraction of a second's worth. Each later look comes after twice as many, so all together cost next to nothing.
constexpr u64 polling_turns_before_probe = 1 << 16;

struct Faulted {
  KernelFault fault;
};

/// With as many coordinates as the launch uses.
std::string coordinates(Dim3 index, Dim3 size) {
  if (size.z > 1) return fmt::format("({},{},{})", index.x, index.y, index.z);
  return size.y > 1 ? fmt::format("({},{})", index.x, index.y) : std::to_string(index.x);
}

u64 shared_size(const Kernel& kernel, const Launch& launch) {
  const u64 own = kernel.static_shared + launch.dynamic_shared.count;
  return kernel.uses_reserved_shared ? round_up(own, 16) + reserved_shared : own;
}

}  // namespace

Block::Block(Grid& grid)
    : next_supervision_(Grid::supervision_interval),
      tally_(*grid.kernel.costs, grid.launch),
      grid_(grid),
      uniform_bank_(grid.kernel.uniform_bank),
      shared_(shared_size(grid.kernel, grid.launch)),
      sites_(grid.kernel.site_count),
      checker_(grid.launch.checks.any() ? std::make_unique<Checker>(*this) : nullptr) {
  const u64 warps = divide_up(grid.launch.block.volume(), warp_size);
  for (unsigned number = 0; number < warps; ++number) warps_.push_back(std::make_unique<Warp>(*this, number));
  warps_.front()->run_prelude(grid.kernel.preludes.launch);
  for (const auto& warp : warps_) warp->run_prelude(grid.kernel.preludes.thread);
}

void Block::run(u64 number, Batch& batch) {
  start(number);
  run_for(batch);
}

void Block::run_slice(u64 number, Batch& batch) {
  if (has_ended()) return;
  if (!has_started_) start(number);
  std::ranges::fill(sites_, Site{});  // other blocks of the batch may have put updates off
  run_for(batch);
}

void Block::start(u64 number) {
  if (has_started_ && number == number_ + 1) {
    advance(index_, grid_.launch.grid);
  } else {
    index_ = index_at(number, grid_.launch.grid);
  }
  has_started_ = true;
  number_ = number;
  std::ranges::fill(shared_, std::byte{0});
  for (const unsigned used : LanesOf{std::exchange(used_barriers_, 0)}) barriers_[used] = {};
  tally_.start_block(number);
  if (checker_) checker_->start_block();
  polling_turns_ = 0;
  next_probe_ = polling_turns_before_probe;
  has_repeated_itself_ = false;
  probe_.reset();

  warps_.front()->run_prelude(grid_.kernel.preludes.block);
  for (const auto& warp : warps_) warp->start();
  live_warps_ = static_cast<u32>(warps_.size());
  left_in_pass_ = runnable_ = all_lanes >> (warp_size - live_warps_);
  has_returned_threads_ = false;
  block_start_ = instructions_;
  plan_next_check();
}

void Block::run_for(Batch& batch) {
  batch_ = &batch;
  const u64 before = instructions_;
  try {
    run_warps();
  } catch (Faulted& faulted) {
    batch.outcome().fault = std::move(faulted.fault);
  }
  batch.outcome().instructions += instructions_ - before;
  if (live_warps_ == 0 || batch.outcome().fault) finish();
}

void Block::run_warps() {
  const bool gives_way = grid_.launch.cooperative;
  while (live_warps_ > 0) {
    if (runnable_ == 0) fail_as_stuck();
    if ((left_in_pass_ & runnable_) == 0) left_in_pass_ = all_lanes;
    const unsigned number = first_lane(left_in_pass_ & runnable_);
    left_in_pass_ = all_lanes << 1 << number;
    Warp& warp = *warps_[number];
    run_warp(warp);
    if (!warp.has_polled() || live_warps_ == 0) continue;
    // Whether or not it has found what it polled for: the batch has its turn by now, and keeps later ones waiting.
    if (gives_way) return;
    if (++polling_turns_ >= next_probe_) look_for_endless_wait(warp);
  }
  if (checker_) checker_->end_phase();
}

inline void Block::run_warp(Warp& warp) {
  last_warp_ = &warp;
  const bool has_yielded = warp.run();
  has_returned_threads_ = has_returned_threads_ || warp.returned_lanes() != 0;
  if (has_yielded) return;

  batch_->outcome().has_progressed = true;
  runnable_ &= ~lane_bit(warp.number());
  if (warp.live_lanes() == 0) {
    --live_warps_;
    for (const unsigned number : LanesOf{used_barriers_}) release_if_complete(number);
  } else if (const BarrierRequest* request = warp.barrier_request()) {
    arrive(warp, *request);
  }
}

void Block::finish() {
  PathLength path;
  for (const auto& warp : warps_) path.raise_to(warp->clock());
  tally_.end_block(path);
  Outcome& outcome = batch_->outcome();
  outcome.longest_path_cycles = std::max(outcome.longest_path_cycles, path.cycles);
}

inline void Block::arrive(Warp& warp, const BarrierRequest& request) {
  const u32 number = request.barrier;
  Barrier& barrier = barriers_[number];
  used_barriers_ |= 1U << number;
  barrier.expected_warps = static_cast<u32>(divide_up(request.threads, warp_size));
  ++barrier.arrived_warps;
  if (request.counts_predicates) {
    barrier.counts_predicates = true;
    barrier.true_predicates += std::popcount(warp.exchange().predicate & warp.live_lanes());
  }
  barrier.clock.raise_to(warp.clock());
  if (checker_) checker_->order().arrive(warp.number(), number);
  if (request.waits) {
    barrier.waiting |= lane_bit(warp.number());
  } else {
    warp.pass_barrier();
    runnable_ |= lane_bit(warp.number());
  }
  release_if_complete(number);
}

inline void Block::release_if_complete(u32 number) {
  Barrier& barrier = barriers_[number];
  const bool is_for_all = barrier.expected_warps == 0;
  if (barrier.arrived_warps == 0 || barrier.arrived_warps < (is_for_all ? live_warps_ : barrier.expected_warps)) return;
  if (is_for_all && has_returned_threads_ && barrier.waiting != 0) refuse_bypass(*warps_[first_lane(barrier.waiting)]);
  if (checker_) {
    checker_->order().pass(barrier.waiting, number);
    if (is_for_all) checker_->end_phase();
  }
  for (const unsigned waiting : LanesOf{barrier.waiting}) {
    Warp& warp = *warps_[waiting];
    if (barrier.counts_predicates) warp.exchange().result.fill(barrier.true_predicates);
    warp.clock() = barrier.clock;
    warp.pass_barrier();
  }
  runnable_ |= barrier.waiting;
  barrier = {};
}

/// A card does not wait for threads that have ended, which lets a thread return early. Going round the barrier and on
/// into the code behind it is a mistake all the same.
void Block::refuse_bypass(const Warp& waiting) const {
  if (!waiting.waits_for_all()) return;
  const Warp& absent = **std::ranges::find_if(warps_, [](const auto& warp) { return warp->returned_lanes() != 0; });
  waiting.fail_waiting(fmt::format("waits at a barrier that not all threads reach: thread {} went past it",
                                   name_of_thread(absent.number() * warp_size + first_lane(absent.returned_lanes()))));
}

void Block::fail_as_stuck() const {
  // A warp that cannot even agree with itself on a barrier is the likelier cause.
  const auto is_live = [](const auto& warp) { return warp->live_lanes() != 0; };
  const auto split =
      std::ranges::find_if(warps_, [&](const auto& warp) { return is_live(warp) && !warp->barrier_request(); });
  (*(split != warps_.end() ? split : std::ranges::find_if(warps_, is_live)))->fail_as_stuck();
}

Update* Block::put_off(const Mapping& mapping, ApplyUpdates apply, unsigned count) {
  if (batch_->count_updates(count)) return nullptr;
  // The loads and stores of this mapping have to find their way anew, which makes them wait for the updates.
  if (!batch_->has_put_off(mapping)) {
    for (Site& site : sites_) {
      if (site.mapping == &mapping) site.size = site.plain_size = 0;
    }
  }
  return batch_->put_off(mapping, apply, count);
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
  next_supervision_ = instructions_ + Grid::supervision_interval;
  plan_next_check();
}

/// The watchdog would stop such a block too, but only after a minute or more.
void Block::look_for_endless_wait(const Warp& warp) {
  if (grid_.launch.watchdog.instructions_per_block == UINT64_MAX || warp.live_lanes() == 0) return;
  if (!probe_) return set_probe(std::make_unique<WaitProbe>(warp.number(), state_of_threads()));
  if (!probe_->note_turn()) return end_probe();
  if (warp.number() != probe_->warp() || !probe_->is_back_at_start(state_of_threads())) return;
  if (std::exchange(has_repeated_itself_, true)) {
    throw Faulted{fault_in_wait("would wait until the watchdog stopped it, in a loop in which nothing changes")};
  }
  // An earlier block may yet end the wait, so it looks once more when they have all ended.
  batch_->take_turn();
  set_probe(nullptr);
}

void Block::end_probe() {
  if (!probe_) return;
  set_probe(nullptr);
  next_probe_ = 2 * polling_turns_;
}

void Block::set_probe(std::unique_ptr<WaitProbe> probe) {
  probe_ = std::move(probe);
  for (const auto& warp : warps_) warp->note_observers();
}

StateDigest Block::state_of_threads() const {
  StateDigest state;
  state.add(runnable_);
  for (const auto& warp : warps_) warp->add_state_to(state);
  for (const Barrier& barrier : barriers_) state.add(barrier.arrived_warps, barrier.waiting, barrier.true_predicates);
  return state;
}

KernelFault Block::describe_endless_wait() const {
  return fault_in_wait("was still waiting, like all blocks that are left, when the watchdog's time was up");
}

KernelFault Block::fault_in_wait(std::string_view what) const {
  const Warp& warp = *last_warp_;
  const LaneMask ran_last = warp.active() & warp.live_lanes();
  return fault(warp.thread(first_lane(ran_last != 0 ? ran_last : warp.live_lanes())), KernelFault::Kind::watchdog, what,
               warp.frame().source_line(*warp.segment().source));
}

std::string Block::name_of_thread(u32 number) const {
  return coordinates(index_at(number, grid_.launch.block), grid_.launch.block);
}

KernelFault Block::fault(Dim3 thread, KernelFault::Kind kind, std::string_view what,
                         std::string_view source_line) const {
  return {kind, fmt::format("block {}, thread {} {} ({})", coordinates(index_, grid_.launch.grid),
                            coordinates(thread, grid_.launch.block), what, source_line)};
}

void Block::fail(Dim3 thread, KernelFault::Kind kind, std::string_view what, std::string_view source_line) const {
  throw Faulted{fault(thread, kind, what, source_line)};
}

}  // namespace gpuvp::bridge::cpu
