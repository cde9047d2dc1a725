#include "platform/traces/player/host_actions.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

namespace gpuvp::platform {
namespace {

using Kind = ReplayAction::Kind;

/// The driver holds a launch back while about this many are unfinished. The replay looks once every `queue_stride`.
constexpr std::size_t launch_queue_depth = 1024;
constexpr std::size_t queue_stride = 256;

/// Times count from the start of the step at hand.
class ActionWriter {
 public:
  ActionWriter(const Trace& trace, const models::GpuDescription& card)
      : trace_(trace), card_(card), streams_(trace.streams.size()) {}

  std::vector<ReplayAction> write() {
    for (const TraceStep& step : trace_.steps) {
      events_.assign(step.events, {});
      for (const TraceCall& call : step.calls) {
        finish_waits(call.start);
        add_call(step, call);
      }
      finish_waits(never);
      append(step.duration, {.kind = Kind::end_step});
      begin_next_step(step);
    }
    return std::move(actions_);
  }

 private:
  /// A place in a stream, and when the recorded run got there.
  struct Mark {
    std::uint32_t stream = 0;
    std::uint32_t count = 0;
    Time reached = Time::min() / 2;
  };

  struct StreamState {
    Mark latest;
    std::optional<std::uint32_t> awaited;  ///< the count that the host has waited for in this step
  };

  struct HostWait {
    Time start{};
    std::vector<Mark> marks;
  };

  Mark latest_of(std::uint32_t stream) const {
    return {stream, streams_[stream].latest.count, streams_[stream].latest.reached};
  }

  void add_call(const TraceStep& step, const TraceCall& call) {
    const Time end = call.start + call.duration;
    switch (call.kind) {
      case TraceCall::Kind::submit:
        return add_submission(call, step.operations[call.operation]);
      case TraceCall::Kind::graph_launch:
        return;
      case TraceCall::Kind::record_event:
        events_[call.event] = latest_of(call.stream);
        return;
      case TraceCall::Kind::wait_event:
        return add_stream_wait(call, events_[call.event]);
      case TraceCall::Kind::synchronize_stream:
        waits_.emplace(end, HostWait{call.start, {latest_of(call.stream)}});
        return;
      case TraceCall::Kind::synchronize_event:
        waits_.emplace(end, HostWait{call.start, {events_[call.event]}});
        return;
      case TraceCall::Kind::synchronize_device:
        HostWait wait{call.start};
        for (std::uint32_t stream = 0; stream < streams_.size(); ++stream) {
          if (on_same_gpu(stream, call.stream)) wait.marks.push_back(latest_of(stream));
        }
        waits_.emplace(end, std::move(wait));
    }
  }

  bool on_same_gpu(std::uint32_t a, std::uint32_t b) const { return trace_.streams[a].gpu == trace_.streams[b].gpu; }

  void add_submission(const TraceCall& call, const TraceOperation& operation) {
    const Time end = call.start + call.duration;
    const Time promptly = call.start + std::min(call.duration, card_.launch_call);
    const bool queue_was_full = recent_ends_.size() == launch_queue_depth / 2 && recent_ends_.front() > call.start;
    const bool waited = call.blocking || (queue_was_full && call.duration > 20 * card_.launch_call);
    const Time sent = waited ? promptly : std::clamp(operation.start - card_.launch_latency, call.start, end);
    append(sent, {.kind = Kind::submit, .stream = call.stream, .operand = first_operation_ + call.operation});
    count_operation(call.stream, operation.start + operation.duration);

    recent_ends_.push_back(operation.start + operation.duration);
    if (recent_ends_.size() > launch_queue_depth / 2) recent_ends_.pop_front();
    if (call.blocking) {
      waits_.emplace(end, HostWait{sent, {latest_of(call.stream)}});
    } else if (waited) {
      cursor_ = std::max(cursor_, end);
    }
  }

  void add_stream_wait(const TraceCall& call, Mark event) {
    // A GPU cannot wait for another's stream, so there the host does.
    if (!on_same_gpu(call.stream, event.stream)) return append_host_wait(call.start, event);
    append(call.start,
           {.kind = Kind::stream_wait, .stream = call.stream, .operand = event.stream, .count = event.count});
    count_operation(call.stream, event.reached);
  }

  void count_operation(std::uint32_t stream, Time recorded_end) {
    Mark& latest = streams_[stream].latest;
    latest = {stream, latest.count + 1, std::max(latest.reached, recorded_end)};
    if (++queued_ % queue_stride != 0) return;
    queue_marks_.push_back(latest);
    if (queue_marks_.size() < launch_queue_depth / queue_stride) return;
    append_host_wait(cursor_, queue_marks_.front());
    queue_marks_.pop_front();
  }

  /// A wait takes its place in the list where it ended, so that other threads' calls meanwhile are not held up.
  void finish_waits(Time until) {
    for (; !waits_.empty() && waits_.begin()->first <= until; waits_.erase(waits_.begin())) {
      const auto& [end, wait] = *waits_.begin();
      Time reached = wait.start;
      for (const Mark& mark : wait.marks) {
        append_host_wait(wait.start, mark);
        reached = std::max(reached, mark.reached);
      }
      // What is left of the call after the GPU was done is the host's own work.
      cursor_ = std::max(cursor_, std::min(reached + card_.pcie_latency, end - card_.sync_call));
    }
  }

  void append_host_wait(Time time, Mark mark) {
    std::optional<std::uint32_t>& awaited = streams_[mark.stream].awaited;
    if (awaited >= mark.count) return;
    awaited = mark.count;
    append(time, {.kind = Kind::host_wait, .stream = mark.stream, .count = mark.count});
  }

  void append(Time time, ReplayAction action) {
    action.work = std::max(time - cursor_, Time{});
    cursor_ += action.work;
    actions_.push_back(action);
  }

  void begin_next_step(const TraceStep& last) {
    for (StreamState& stream : streams_) stream = {{.reached = stream.latest.reached - last.duration}};
    for (Time& end : recent_ends_) end -= last.duration;
    first_operation_ += last.operations.size();
    queue_marks_.clear();
    queued_ = 0;
    cursor_ = {};
  }

  const Trace& trace_;
  const models::GpuDescription& card_;
  std::vector<ReplayAction> actions_;
  std::vector<StreamState> streams_;
  std::vector<Mark> events_;
  std::multimap<Time, HostWait> waits_;  // under way, by their recorded end
  std::deque<Time> recent_ends_;         // of the latest operations
  std::deque<Mark> queue_marks_;
  std::size_t queued_ = 0;
  std::uint32_t first_operation_ = 0;
  Time cursor_{};  // the recorded time up to which the host's work is accounted for
};

}  // namespace

std::vector<ReplayAction> host_actions(const Trace& trace, const models::GpuDescription& card) {
  return ActionWriter(trace, card).write();
}

}  // namespace gpuvp::platform
