#include "gpu_bridge/cpu/warp.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu_bridge/cpu/block.h"

namespace gpuvp::bridge::cpu {
namespace {

/// A loop that has polled this often may be waiting for another thread, so the others get a turn.
constexpr u32 polls_before_yielding = 16;

}  // namespace

Warp::Warp(Block& block, unsigned number) : sites_(block.sites().data()), block_(&block), number_(number) {
  const Dim3 size = block.grid().launch.block;
  Dim3 index = index_at(number * warp_size, size);
  for (u32 lane = 0; lane < warp_size && index.z < size.z; ++lane) {
    threads_ |= lane_bit(lane);
    thread_index_[0][lane] = index.x;
    thread_index_[1][lane] = index.y;
    thread_index_[2][lane] = index.z;
    advance(index, size);
  }
  open_frame(kernel_frame_, block.grid().kernel.functions.front(), threads_, nullptr);
  banks_ = {nullptr, block.uniform_bank(), reinterpret_cast<std::byte*>(&exchange_)};
}

void Warp::run_prelude(std::span<const Step> steps) {
  banks_[static_cast<u32>(Bank::registers)] = reinterpret_cast<std::byte*>(kernel_frame_.registers.data());
  activate(all_lanes);
  for (const Step& step : steps) step.execute(*this, step);
}

void Warp::start() {
  live_ = threads_;
  returned_ = 0;
  clock_ = {};
  note_observers();
  if (free_frames_.size() != frames_.size()) {  // a thread exited within a call
    free_frames_.clear();
    for (const std::unique_ptr<Frame>& frame : frames_) free_frames_.push_back(frame.get());
  }
  if (kernel_frame_.function->zeroed_rows + kernel_frame_.local_end != 0) clear_frame(kernel_frame_);
  running_ = {.frame = &kernel_frame_, .lanes = live_};
}

void Warp::note_observers() {
  is_observed_ = block_->checker() != nullptr || block_->probe() != nullptr || block_->tally().is_watching(number_);
}

void Warp::add_state_to(StateDigest& state) const {
  const auto add_path = [&](const Path& path) {
    state.add(path.frame, path.segment, path.lanes, path.state, path.collective, path.request.barrier);
  };
  const auto add_frame = [&](const Frame& frame) {
    state.add(frame.function, frame.lanes, frame.caller, frame.call);
    state.add_bytes(std::as_bytes(std::span(frame.registers)));
  };
  add_path(running_);
  std::ranges::for_each(paths_, add_path);
  add_frame(kernel_frame_);
  for (const std::unique_ptr<Frame>& frame : frames_) add_frame(*frame);
  state.add(live_, exchange_);
  state.add_bytes(local_);
}

bool Warp::run() {
  polls_ = 0;
  for (;; run_path()) {
    // Mostly a warp is in one piece, and then it needs no list of paths.
    if (paths_.empty()) {
      if (running_.lanes == 0 || running_.state == State::at_barrier) return false;
      if (std::exchange(running_.state, State::ready) == State::yielded) return true;
      stop_segment_ = Segment::none;
      continue;
    }
    if (running_.lanes != 0) paths_.push_back(running_);
    running_.lanes = 0;
    complete_meetings();
    if (!take_next_path()) break;
  }

  bool has_yielded = false;
  for (Path& path : paths_) {
    if (path.state != State::yielded) continue;
    path.state = State::ready;
    has_yielded = true;
  }
  return has_yielded;
}

/// The path that is furthest behind runs first, joined by all lanes that are in the same place.
bool Warp::take_next_path() {
  const Path* chosen = nullptr;
  for (const Path& path : paths_) {
    if (path.state != State::ready) continue;
    if (chosen == nullptr || path.frame->depth > chosen->frame->depth ||
        (path.frame->depth == chosen->frame->depth && path.segment < chosen->segment)) {
      chosen = &path;
    }
  }
  if (chosen == nullptr) return false;

  running_.frame = chosen->frame;
  running_.segment = chosen->segment;
  running_.state = State::ready;
  stop_segment_ = Segment::none;
  std::erase_if(paths_, [&](const Path& path) {
    if (path.state != State::ready || path.frame != running_.frame) return false;
    if (path.segment == running_.segment) {
      running_.lanes |= path.lanes;
      return true;
    }
    stop_segment_ = std::min(stop_segment_, path.segment);
    return false;
  });
  return true;
}

inline void Warp::activate(LaneMask lanes) {
  active_ = lanes;
  writable_ = lanes | ~live_;
}

void Warp::run_guarded(const Step& step) {
  activate(lanes_passing(step.guard));
  if (active_ != 0) step.execute(*this, step);
  activate(running_.lanes);
}

void Warp::run_path() {
  banks_[static_cast<u32>(Bank::registers)] = reinterpret_cast<std::byte*>(running_.frame->registers.data());
  activate(running_.lanes);
  const Segment* const segments = running_.frame->function->segments.data();
  u32 number = running_.segment;
  do {
    const Segment& segment = segments[number];
    if (polls_ >= polls_before_yielding && segment.is_loop_head) [[unlikely]] {
      polls_ = 1;
      running_.state = State::yielded;
      break;
    }
    segment_ = &segment;
    polls_ += segment.polls;
    clock_ += segment.length;
    block_->count(*this, segment, running_.lanes);
    for (const Step& step : segment.steps) {
      if (step.guard.is_present) [[unlikely]] {
        run_guarded(step);
      } else {
        step.execute(*this, step);
      }
    }

    number = segment.next;
    if (const LaneMask taken = segment.branch.is_present ? lanes_passing(segment.branch) : 0; taken != 0) {
      if (taken == running_.lanes) {
        number = segment.taken;
      } else {
        jump(taken, segment.taken);
      }
    }
  } while (number < stop_segment_);
  running_.segment = number;
}

void Warp::split_off(const Path& path) {
  running_.lanes &= ~path.lanes;
  paths_.push_back(path);
  stop_segment_ = 0;
}

void Warp::jump(LaneMask lanes, u32 segment) { split_off({running_.frame, segment, lanes}); }

void Warp::exit() {
  live_ &= ~active_;
  running_.lanes &= ~active_;
  stop_segment_ = 0;
}

void Warp::wait_at_barrier(BarrierRequest request) {
  if (active_ != running_.lanes) {
    return split_off({running_.frame, segment_->next, active_, State::at_barrier, segment_, nullptr, request});
  }
  running_.state = State::at_barrier;
  running_.stopped_in = segment_;
  running_.request = request;
  stop_segment_ = 0;
}

const BarrierRequest* Warp::barrier_request() const {
  if (paths_.empty()) return running_.state == State::at_barrier ? &running_.request : nullptr;
  const auto agrees = [&](const Path& path) {
    return path.state == State::at_barrier && path.request.barrier == paths_.front().request.barrier;
  };
  return std::ranges::all_of(paths_, agrees) ? &paths_.front().request : nullptr;
}

bool Warp::waits_for_all() const { return waiting_path().stopped_in->is_barrier_for_all; }

void Warp::pass_barrier() {
  running_.state = State::ready;
  for (Path& path : paths_) path.state = State::ready;
}

void Warp::wait_for_members(Collective collective) {
  split_off({running_.frame, segment_->next, active_, State::meeting, segment_, collective});
}

void Warp::show_meeting(LaneMask lanes) {
  if (Checker* checker = block_->checker()) checker->order().meet(number_, lanes, live_, exchange_.members);
}

LaneMask Warp::lanes_with_all_members(LaneMask arrived) const {
  const auto group_of = [&](unsigned lane) { return (exchange_.members[lane] & live_) | lane_bit(lane); };
  LaneMask complete = 0;
  for (LaneMask rest = arrived; rest != 0;) {
    const LaneMask group = group_of(first_lane(rest));
    const LaneMask present = arrived & lanes_where([&](unsigned lane) { return group_of(lane) == group; });
    if (present == group) complete |= group;
    rest &= ~present;
  }
  return complete;
}

void Warp::complete_meetings() {
  // By index, since paths are added on the way.
  for (std::size_t index = 0; index < paths_.size(); ++index) {
    if (paths_[index].state != State::meeting) continue;
    const Collective collective = paths_[index].collective;
    LaneMask arrived = 0;
    for (const Path& path : paths_) {
      if (path.state == State::meeting && path.collective == collective) arrived |= path.lanes;
    }
    const LaneMask complete = lanes_with_all_members(arrived);
    if (complete == 0) continue;
    collective(exchange_, complete);
    note_meeting(complete);
    for (std::size_t other = paths_.size(); other-- > 0;) {
      Path& path = paths_[other];
      const LaneMask released = path.lanes & complete;
      if (released == path.lanes) {
        path.state = State::ready;
      } else if (released != 0) {
        path.lanes &= ~released;
        paths_.push_back({path.frame, path.segment, released});
      }
    }
  }
}

void Warp::fail(const Step& step, unsigned lane, KernelFault::Kind kind, std::string_view what) const {
  block_->fail(thread(lane), kind, what, frame().source_line(*step.source));
}

const Warp::Path& Warp::waiting_path() const {
  if (paths_.empty()) return running_;
  const auto meeting = std::ranges::find(paths_, State::meeting, &Path::state);
  return meeting != paths_.end() ? *meeting : paths_.front();
}

void Warp::fail_waiting(std::string_view why) const {
  const Path& path = waiting_path();
  block_->fail(thread(first_lane(path.lanes)), KernelFault::Kind::other, why,
               path.frame->source_line(*path.stopped_in->source));
}

void Warp::fail_as_stuck() const {
  const Path& path = waiting_path();
  if (path.state == State::meeting) {
    fail_waiting(fmt::format("waits for the lanes of mask {:#010x}, which do not all come",
                             exchange_.members[first_lane(path.lanes)]));
  }
  fail_waiting(
      fmt::format("waits at barrier {}, which can never complete: the other threads wait elsewhere or have exited",
                  path.request.barrier));
}

}  // namespace gpuvp::bridge::cpu
