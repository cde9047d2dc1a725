#include "gpu_bridge/cpu/warp.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu_bridge/cpu/block.h"

namespace gpuvp::bridge::cpu {
namespace {

/// A loop that has polled this often may be waiting for another thread, so the others get a turn.
constexpr u32 polls_before_yielding = 16;

}  // namespace

Warp::Warp(Block& block, unsigned number) : block_(&block), number_(number) {
  const Dim3 size = block.grid().launch.block;
  for (u32 lane = 0, thread = number * warp_size; lane < warp_size && thread < size.volume(); ++lane, ++thread) {
    threads_ |= lane_bit(lane);
    thread_index_[0][lane] = thread % size.x;
    thread_index_[1][lane] = thread / size.x % size.y;
    thread_index_[2][lane] = thread / size.x / size.y;
  }
}

void Warp::start() {
  const Kernel& kernel = block_->grid().kernel;
  // No step has a constant as its output.
  banks_ = {nullptr, reinterpret_cast<std::byte*>(const_cast<Row*>(kernel.constants.data())),
            reinterpret_cast<std::byte*>(&exchange_)};
  live_ = threads_;
  clock_ = {};
  free_frames_.clear();
  for (const std::unique_ptr<Frame>& frame : frames_) free_frames_.push_back(frame.get());
  paths_.assign(1, {.frame = &open_frame(kernel.functions.front(), live_, nullptr), .lanes = live_});
}

bool Warp::can_run() const { return std::ranges::count(paths_, State::ready, &Path::state) > 0; }

void Warp::run() {
  polls_ = 0;
  while (take_next_path()) {
    run_path();
    complete_meetings();
  }
  for (Path& path : paths_) {
    if (path.state == State::yielded) path.state = State::ready;
  }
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
  running_.lanes = 0;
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

inline void Warp::run_steps(const Segment& segment) {
  for (const Step& step : segment.steps) {
    active_ = running_.lanes;
    if (step.guard.is_present) [[unlikely]] {
      active_ = lanes_passing(step.guard);
      if (active_ == 0) continue;
    }
    step.execute(*this, step);
  }
}

void Warp::run_path() {
  banks_[static_cast<u32>(Bank::registers)] = reinterpret_cast<std::byte*>(running_.frame->registers.data());
  const Segment* const segments = running_.frame->function->segments.data();
  do {
    const Segment& segment = segments[running_.segment];
    if (polls_ >= polls_before_yielding && segment.is_loop_head) {
      polls_ = 0;
      running_.state = State::yielded;
      break;
    }
    segment_ = &segment;
    polls_ += segment.polls;
    clock_ += segment.length;
    block_->count(*this, segment, running_.lanes);
    run_steps(segment);

    const LaneMask taken = segment.branch.is_present ? lanes_passing(segment.branch) : 0;
    if (taken != 0 && taken != running_.lanes) jump(taken, segment.taken);
    running_.segment = taken != 0 && taken == running_.lanes ? segment.taken : segment.next;
  } while (running_.segment < stop_segment_);

  if (running_.lanes != 0) paths_.push_back(running_);
  running_.state = State::ready;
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

void Warp::wait_at_barrier(const Step& step, BarrierRequest request) {
  split_off({running_.frame, segment_->next, active_, State::at_barrier, &step, nullptr, request});
}

std::optional<BarrierRequest> Warp::barrier_request() const {
  const auto agrees = [&](const Path& path) {
    return path.state == State::at_barrier && path.request.barrier == paths_.front().request.barrier;
  };
  if (paths_.empty() || !std::ranges::all_of(paths_, agrees)) return std::nullopt;
  return paths_.front().request;
}

void Warp::pass_barrier() {
  for (Path& path : paths_) path.state = State::ready;
}

void Warp::meet(const Step& step, Collective collective) {
  LaneMask members = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    members |= exchange_.members[lane] & lane_filter<u32>(active_, lane);
  if ((members & live_ & ~active_) == 0) return collective(exchange_, active_);
  split_off({running_.frame, segment_->next, active_, State::meeting, &step, collective});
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

void Warp::fail_as_stuck() const {
  const auto meeting = std::ranges::find(paths_, State::meeting, &Path::state);
  const Path& path = meeting != paths_.end() ? *meeting : paths_.front();
  const unsigned lane = first_lane(path.lanes);
  const std::string what =
      path.state == State::meeting
          ? fmt::format("waits for the lanes of mask {:#010x}, which do not all come", exchange_.members[lane])
          : fmt::format(
                "waits at barrier {}, which can never complete: the other threads wait elsewhere or have exited",
                path.request.barrier);
  block_->fail(thread(lane), KernelFault::Kind::other, what, path.frame->source_line(*path.step->source));
}

}  // namespace gpuvp::bridge::cpu
