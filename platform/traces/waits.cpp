#include "platform/traces/waits.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace gpuvp::platform {
namespace {

/// How many operations a search by time looks at. One that ended longer ago holds nothing up.
constexpr std::ptrdiff_t search_depth = 256;

/// Operations that something must wait for, at most one of each stream.
using Awaited = std::vector<std::uint32_t>;

/// Goes through the calls in order, and follows streams and events as the driver did.
class WaitFinder {
 public:
  WaitFinder(const ProfilerLog& log, std::span<OrderedCall> calls)
      : log_(log), calls_(calls), streams_(log.streams.size()), submitted_at_(log.operations.size(), no_index) {
    by_end_.resize(log.operations.size());
    std::iota(by_end_.begin(), by_end_.end(), 0);
    std::ranges::stable_sort(by_end_, {}, [&](std::uint32_t operation) { return end_of(operation); });
    for (std::uint32_t stream = 0; stream < log.streams.size(); ++stream) {
      if (log.streams[stream].kind != LoggedStream::Kind::non_blocking) blocking_streams_.push_back(stream);
    }
  }

  std::vector<Wait> find() {
    for (now_ = 0; now_ < calls_.size(); ++now_) {
      OrderedCall& call = calls_[now_];
      if (call.submits()) {
        submit(call);
        continue;
      }
      const auto found = log_.arguments.find(call.correlation);
      const CallArguments arguments = found == log_.arguments.end() ? CallArguments{} : found->second;
      if (call.api == Api::record_event) record_event(call, arguments);
      if (call.api == Api::wait_event) wait_event(call, arguments);
      if (call.api == Api::synchronize_event) synchronize_event(call, arguments);
      if (call.api == Api::synchronize_stream) synchronize_stream(call, arguments);
      if (call.api == Api::synchronize_device) synchronize_device(call, arguments);
      if (call.api == Api::free_memory) call.stream = stream_drained_during(call);
    }
    return std::move(waits_);
  }

  std::uint64_t inferred_waits() const { return inferred_waits_; }

 private:
  struct Stream {
    std::uint32_t last_operation = no_index;
    Awaited awaited;                        // by its next operation
    std::uint32_t unknown_wait = no_index;  // a call that made it wait for an unknown event
  };

  struct Thread {
    std::uint32_t last_stream = no_index;
    std::uint32_t unknown_wait = no_index;  // a call that made an unknown stream wait
  };

  void submit(const OrderedCall& call) {
    Stream& stream = streams_[call.stream];
    Thread& thread = threads_[call.thread];
    apply_default_stream_rule(call.stream);
    infer_wait(call, std::exchange(stream.unknown_wait, no_index));
    infer_wait(call, std::exchange(thread.unknown_wait, no_index));
    infer_hidden_edge(call);
    for (const std::uint32_t operation : stream.awaited) {
      if (stream_of(operation) != call.stream) waits_.push_back({now_, operation});
    }
    stream.awaited.clear();
    stream.last_operation = call.operation;
    last_stream_ = thread.last_stream = call.stream;
    submitted_at_[call.operation] = now_;
  }

  void apply_default_stream_rule(std::uint32_t index) {
    const LoggedStream& stream = log_.streams[index];
    if (stream.kind == LoggedStream::Kind::non_blocking) return;
    for (const std::uint32_t other_index : blocking_streams_) {
      const LoggedStream& other = log_.streams[other_index];
      const std::uint32_t last = streams_[other_index].last_operation;
      if (other.device != stream.device || other.kind == stream.kind || last == no_index) continue;
      const std::uint32_t own_last = streams_[index].last_operation;
      const bool awaited_before = own_last != no_index && submitted_at_[own_last] > submitted_at_[last];
      if (!awaited_before) add(streams_[index].awaited, last);
    }
  }

  /// Supposes that `wait_call` was for what finished last on another stream before the operation of `call` began.
  void infer_wait(const OrderedCall& call, std::uint32_t wait_call) {
    if (wait_call == no_index) return;
    const std::uint32_t operation = last_to_end({Timestamp::min(), start_of(call.operation)}, wait_call, call.stream);
    if (operation == no_index) return;
    add(streams_[call.stream].awaited, operation);
    ++inferred_waits_;
  }

  /// No call shows a graph's edges, or the waits of an operation with no launch record. An operation that could have
  /// started sooner is taken to have waited for what ended just before it.
  void infer_hidden_edge(const OrderedCall& call) {
    const std::uint32_t previous = streams_[call.stream].last_operation;
    Timestamp ready = previous == no_index ? Timestamp::min() : end_of(previous);
    if (call.api != Api::unrecorded) ready = std::max(ready, call.start);
    const std::uint32_t operation = last_to_end({ready, start_of(call.operation)}, now_, call.stream);
    if (operation == no_index) return;
    if (call.api == Api::unrecorded || call.submits_graph_node() || is_graph_node(operation)) {
      add(streams_[call.stream].awaited, operation);
    }
  }

  void record_event(const OrderedCall& call, const CallArguments& arguments) {
    if (arguments.stream == no_index) return;
    const Stream& stream = streams_[arguments.stream];
    Awaited& event = records_[call.correlation] = stream.awaited;
    add(event, stream.last_operation);
    if (arguments.event != no_id) latest_record_[arguments.event] = call.correlation;
  }

  const Awaited* awaited_event(const CallArguments& arguments) const {
    auto record = records_.find(arguments.record);
    if (record == records_.end() && latest_record_.contains(arguments.event)) {
      record = records_.find(latest_record_.at(arguments.event));
    }
    return record == records_.end() ? nullptr : &record->second;
  }

  void wait_event(const OrderedCall& call, const CallArguments& arguments) {
    if (arguments.stream == no_index) {
      threads_[call.thread].unknown_wait = now_;
    } else if (const Awaited* event = awaited_event(arguments)) {
      for (const std::uint32_t operation : *event) add(streams_[arguments.stream].awaited, operation);
    } else {
      streams_[arguments.stream].unknown_wait = now_;
    }
  }

  void synchronize_event(const OrderedCall& call, const CallArguments& arguments) {
    if (const Awaited* event = awaited_event(arguments)) {
      for (const std::uint32_t operation : *event) waits_.push_back({now_, operation});
    } else if (const std::uint32_t operation = last_to_end(call, now_); operation != no_index) {
      waits_.push_back({now_, operation});
    }
  }

  void synchronize_stream(OrderedCall& call, const CallArguments& arguments) {
    call.stream = arguments.stream != no_index ? arguments.stream : likeliest_stream(call);
    if (call.stream == no_index) return;
    Awaited awaited = streams_[call.stream].awaited;
    // A graph's branches run on streams of the driver's own.
    const std::uint32_t last = last_to_end(call, now_, call.stream);
    if (last != no_index && is_graph_node(last)) add(awaited, last);
    for (const std::uint32_t operation : awaited) waits_.push_back({now_, operation});
  }

  void synchronize_device(OrderedCall& call, const CallArguments& arguments) {
    call.stream = likeliest_stream(call);
    if (call.stream == no_index || arguments.device == no_id) return;
    if (log_.streams[call.stream].device == arguments.device) return;
    const auto other = std::ranges::find(log_.streams, arguments.device, &LoggedStream::device);
    call.stream = other == log_.streams.end() ? no_index : other - log_.streams.begin();
  }

  std::uint32_t likeliest_stream(const OrderedCall& call) {
    if (const std::uint32_t drained = stream_drained_during(call); drained != no_index) return drained;
    const std::uint32_t threads_own = threads_[call.thread].last_stream;
    return threads_own != no_index ? threads_own : last_stream_;
  }

  std::uint32_t stream_drained_during(const OrderedCall& call) const {
    const std::uint32_t operation = last_to_end(call, now_);
    const bool drained = operation != no_index && streams_[stream_of(operation)].last_operation == operation;
    return drained ? stream_of(operation) : no_index;
  }

  /// Of the operations that calls before `call` submitted, the last to end within `window`.
  std::uint32_t last_to_end(const Interval& window, std::uint32_t call, std::uint32_t except_stream = no_index) const {
    const auto end = [&](std::uint32_t operation) { return end_of(operation); };
    auto candidate = std::ranges::upper_bound(by_end_, window.end, {}, end);
    const auto oldest = candidate - std::min(search_depth, candidate - by_end_.begin());
    while (candidate != oldest && end_of(*--candidate) > window.start) {
      if (submitted_at_[*candidate] < call && stream_of(*candidate) != except_stream) return *candidate;
    }
    return no_index;
  }

  void add(Awaited& awaited, std::uint32_t operation) const {
    if (operation == no_index) return;
    for (std::uint32_t& known : awaited) {
      if (stream_of(known) != stream_of(operation)) continue;
      known = std::max(known, operation);
      return;
    }
    awaited.push_back(operation);
  }

  Timestamp start_of(std::uint32_t operation) const { return log_.operations[operation].start; }
  Timestamp end_of(std::uint32_t operation) const { return log_.operations[operation].end; }
  std::uint32_t stream_of(std::uint32_t operation) const { return log_.operations[operation].operation.stream; }
  bool is_graph_node(std::uint32_t operation) const { return calls_[submitted_at_[operation]].submits_graph_node(); }

  const ProfilerLog& log_;
  std::span<OrderedCall> calls_;
  std::uint32_t now_ = 0;  // the call in hand
  std::vector<Stream> streams_;
  std::vector<std::uint32_t> submitted_at_;  // the call of each operation so far
  std::vector<std::uint32_t> by_end_;
  std::vector<std::uint32_t> blocking_streams_;  // with the legacy default streams
  std::unordered_map<std::uint32_t, Thread> threads_;
  std::uint32_t last_stream_ = no_index;
  std::unordered_map<std::int64_t, Awaited> records_;             // by the correlation of the call
  std::unordered_map<std::int64_t, std::int64_t> latest_record_;  // of each event
  std::vector<Wait> waits_;
  std::uint64_t inferred_waits_ = 0;
};

}  // namespace

std::vector<Wait> find_waits(ProfilerLog& log, std::span<OrderedCall> calls) {
  WaitFinder finder(log, calls);
  std::vector<Wait> waits = finder.find();
  if (finder.inferred_waits() > 0) {
    log.notices.push_back(fmt::format(
        "{} waits across streams are inferred from the recorded times, since the trace does not name their events",
        finder.inferred_waits()));
  }
  return waits;
}

}  // namespace gpuvp::platform
