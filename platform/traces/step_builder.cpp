#include "platform/traces/step_builder.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace gpuvp::platform {
namespace {

using Kind = TraceCall::Kind;

bool holds_host(const OrderedCall& call, const LoggedOperation& logged) {
  const TraceOperation& copy = logged.operation;
  if (copy.kind != TraceOperation::Kind::copy || call.api == Api::unrecorded || call.submits_graph_node()) return false;
  if (!copy.pageable && call.api != Api::synchronous_copy) return false;
  // A small copy to the device returns as soon as the driver has staged it.
  return copy.direction == TraceOperation::Direction::to_host ||
         (copy.direction == TraceOperation::Direction::to_device && logged.start <= call.end);
}

/// Writes waits out as events. An operation's event is recorded as late as it can be: just before the next operation
/// of its stream, or before the first wait for it.
class StepBuilder {
 public:
  StepBuilder(const ProfilerLog& log, std::span<const OrderedCall> calls, std::span<const Wait> waits)
      : log_(log), calls_(calls), waits_(waits), last_operation_(log.streams.size(), no_index) {}

  Trace build(std::span<const StepCut> cuts) {
    choose_streams(calls_.subspan(cuts.front().first_call, cuts.back().end_call - cuts.front().first_call));
    for (const OrderedCall& call : calls_.first(cuts.front().first_call)) {
      if (call.submits()) last_operation_[call.stream] = call.operation;
    }
    for (const StepCut& cut : cuts) add_step(cut);
    trace_.threads = threads_.size();
    return std::move(trace_);
  }

 private:
  struct Event {
    std::uint32_t number = 0;
    bool is_recorded = false;
  };

  struct Thread {
    std::uint32_t number = 0;
    std::size_t step = 0;  // how many steps there were at its latest call
    std::size_t call = 0;
  };

  void choose_streams(std::span<const OrderedCall> calls) {
    std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> used;
    std::vector<bool> is_used(log_.streams.size());
    for (const OrderedCall& call : calls) {
      if (!call.submits() || is_used[call.stream]) continue;
      is_used[call.stream] = true;
      used[{log_.streams[call.stream].device, log_.streams[call.stream].number}] = call.stream;
    }
    stream_in_trace_.assign(log_.streams.size(), no_index);
    for (const auto& [place, index] : used) {
      const LoggedStream& stream = log_.streams[index];
      if (first_stream_of_device_.try_emplace(stream.device, trace_.streams.size()).second) {
        trace_.gpus.push_back(log_.gpus.contains(stream.device) ? log_.gpus.at(stream.device) : TraceGpu{});
      }
      stream_in_trace_[index] = trace_.streams.size();
      trace_.streams.push_back({.gpu = static_cast<std::uint32_t>(trace_.gpus.size() - 1),
                                .number = static_cast<std::uint32_t>(stream.number),
                                .priority = stream.priority});
    }
  }

  void add_step(const StepCut& cut) {
    cut_ = cut;
    trace_.steps.push_back({.duration = cut.end - cut.start});
    const std::vector<Wait> waits = waits_within_step();
    events_.clear();
    for (const Wait& wait : waits)
      events_.try_emplace(wait.operation, Event{static_cast<std::uint32_t>(events_.size())});
    step().events = events_.size();
    // One step may be the whole of a huge trace, whose memory must not double as it grows.
    const auto calls = calls_.subspan(cut.first_call, cut.end_call - cut.first_call);
    step().operations.reserve(std::ranges::count_if(calls, &OrderedCall::submits));
    step().calls.reserve(calls.size() + waits.size() + events_.size() + trace_.gpus.size());

    auto wait = waits.begin();
    for (std::size_t index = cut.first_call; index < cut.end_call; ++index) {
      const OrderedCall& call = calls_[index];
      for (; wait != waits.end() && wait->call == index; ++wait) add_wait(call, wait->operation);
      add_call(call);
    }
    if (cut.is_open) add_closing_synchronization();
  }

  /// A step must stand alone, so a wait for an earlier step's operation becomes one for all that its stream got before
  /// this step. It is dropped if the real run shows that this is too much.
  std::vector<Wait> waits_within_step() const {
    std::vector<Wait> result;
    for (auto wait = std::ranges::lower_bound(waits_, cut_.first_call, {}, &Wait::call);
         wait != waits_.end() && wait->call < cut_.end_call; ++wait) {
      const std::uint32_t stream = log_.operations[wait->operation].operation.stream;
      if (stream_in_trace_[stream] == no_index) continue;
      const std::uint32_t last_before_step = last_operation_[stream];
      if (last_before_step == no_index || wait->operation >= last_before_step) {
        result.push_back(*wait);
        continue;
      }
      const OrderedCall& call = calls_[wait->call];
      const Timestamp went_on = call.submits() ? log_.operations[call.operation].start : call.end;
      if (log_.operations[last_before_step].end <= went_on) result.push_back({wait->call, last_before_step});
    }
    return result;
  }

  void add_wait(const OrderedCall& call, std::uint32_t operation) {
    record_if_awaited(call, operation);
    const std::uint32_t event = events_.at(operation).number;
    if (call.submits()) {
      append(call, {.stream = stream_in_trace_[call.stream], .event = event, .kind = Kind::wait_event});
    } else {
      append(call, {.stream = trace_stream_of(operation), .event = event, .kind = Kind::synchronize_event});
    }
  }

  void record_if_awaited(const OrderedCall& call, std::uint32_t operation) {
    const auto event = events_.find(operation);
    if (event == events_.end() || std::exchange(event->second.is_recorded, true)) return;
    append(call, {.stream = trace_stream_of(operation), .event = event->second.number, .kind = Kind::record_event});
  }

  void add_call(const OrderedCall& call) {
    if (call.submits()) return add_submission(call);
    if (call.api == Api::graph_launch) return append(call, {.kind = Kind::graph_launch});
    if (call.stream == no_index) return;
    if (call.api == Api::synchronize_stream) {
      const std::uint32_t stream = stream_in_trace_[call.stream];
      if (stream != no_index) append(call, {.stream = stream, .kind = Kind::synchronize_stream});
    } else if (const auto device = first_stream_of_device_.find(log_.streams[call.stream].device);
               device != first_stream_of_device_.end()) {
      append(call, {.stream = device->second, .kind = Kind::synchronize_device});
    }
  }

  void add_submission(const OrderedCall& call) {
    record_if_awaited(call, std::exchange(last_operation_[call.stream], call.operation));
    const LoggedOperation& logged = log_.operations[call.operation];
    append(call, {.stream = stream_in_trace_[call.stream],
                  .operation = static_cast<std::uint32_t>(step().operations.size()),
                  .kind = Kind::submit,
                  .blocking = holds_host(call, logged)});
    TraceOperation& operation = step().operations.emplace_back(logged.operation);
    operation.start = logged.start - cut_.start;
    operation.duration = logged.end - logged.start;
    operation.stream = stream_in_trace_[call.stream];
  }

  /// Without it, the step would be over once its work was submitted.
  void add_closing_synchronization() {
    const OrderedCall& last = calls_[cut_.end_call - 1];
    const OrderedCall call{{{std::min(last.end, cut_.end), cut_.end}, no_id, last.thread, Api::synchronize_device}};
    for (const auto& [device, stream] : first_stream_of_device_) {
      append(call, {.stream = stream, .kind = Kind::synchronize_device});
    }
  }

  /// Of several calls that are made from one `origin`, the last keeps its duration.
  void append(const OrderedCall& origin, TraceCall call) {
    Thread& thread =
        threads_.try_emplace(origin.thread, Thread{static_cast<std::uint32_t>(threads_.size())}).first->second;
    call.start = origin.start - cut_.start;
    call.duration = std::min(origin.end, cut_.end) - origin.start;
    call.thread = thread.number;
    call.in_graph = origin.submits_graph_node();
    if (thread.step == trace_.steps.size()) {
      TraceCall& previous = step().calls[thread.call];
      previous.duration = std::min(previous.duration, call.start - previous.start);
    }
    thread.step = trace_.steps.size();
    thread.call = step().calls.size();
    step().calls.push_back(call);
  }

  TraceStep& step() { return trace_.steps.back(); }
  std::uint32_t trace_stream_of(std::uint32_t operation) const {
    return stream_in_trace_[log_.operations[operation].operation.stream];
  }

  const ProfilerLog& log_;
  std::span<const OrderedCall> calls_;
  std::span<const Wait> waits_;
  std::vector<std::uint32_t> last_operation_;   // of each stream of the log
  std::vector<std::uint32_t> stream_in_trace_;  // of each stream of the log, if a step uses it
  std::map<std::int64_t, std::uint32_t> first_stream_of_device_;
  std::unordered_map<std::uint32_t, Thread> threads_;
  std::map<std::uint32_t, Event> events_;  // of this step, by the operation that each follows
  StepCut cut_;
  Trace trace_;
};

}  // namespace

Trace build_steps(const ProfilerLog& log, std::span<const OrderedCall> calls, std::span<const Wait> waits,
                  std::span<const StepCut> cuts) {
  return StepBuilder(log, calls, waits).build(cuts);
}

}  // namespace gpuvp::platform
