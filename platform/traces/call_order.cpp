#include "platform/traces/call_order.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace gpuvp::platform {
namespace {

/// A profiler that loses a timestamp writes zero or garbage.
constexpr Timestamp farthest_from_middle = 24h;

bool can_submit(Api api) {
  return api == Api::launch || api == Api::transfer || api == Api::synchronous_copy || api == Api::graph_launch;
}

/// Timestamps in whole microseconds are often equal. Correlations rise from call to call.
constexpr auto by_start = [](const auto& a, const auto& b) {
  return std::tie(a.start, a.correlation) < std::tie(b.start, b.correlation);
};

void sort_and_drop_strays(ProfilerLog& log) {
  std::stable_sort(log.operations.begin(), log.operations.end(), by_start);
  std::stable_sort(log.calls.begin(), log.calls.end(), by_start);
  const Timestamp middle = log.operations[log.operations.size() / 2].start;
  const auto is_stray = [&](const Interval& times) {
    return std::chrono::abs(times.start - middle) > farthest_from_middle;
  };
  log.count_unusable("more than a day away from the rest", std::erase_if(log.operations, is_stray) +
                                                               std::erase_if(log.calls, is_stray) +
                                                               std::erase_if(log.step_marks, is_stray));
}

/// Finds the call that submitted each operation, and remembers which calls submitted any.
class Submitters {
 public:
  explicit Submitters(std::vector<LoggedCall>& calls) : calls_(calls), has_submitted_(calls.size()) {
    for (std::uint32_t index = 0; index < calls.size(); ++index) {
      const LoggedCall& call = calls[index];
      if (can_submit(call.api) && call.correlation >= 0) by_correlation_.emplace_back(call.correlation, index);
    }
    std::ranges::sort(by_correlation_);
  }

  /// Operations must come by start.
  LoggedCall call_of(const LoggedOperation& operation) {
    // A runtime call and the driver call within it share a correlation. This finds the outer one.
    const auto found = std::ranges::lower_bound(by_correlation_, std::pair{operation.correlation, 0U});
    if (found == by_correlation_.end() || found->first != operation.correlation) return stand_in(operation);

    LoggedCall& call = calls_[found->second];
    const bool is_first = !has_submitted_[found->second];
    has_submitted_[found->second] = true;
    if (call.api != Api::graph_launch) return call;
    // An idle GPU starts on a large graph before its launch returns.
    if (is_first) call.end = std::clamp(operation.start, call.start, call.end);
    return {{call.end, call.end}, call.correlation, call.thread, call.api};
  }

  bool has_submitted(std::int64_t correlation) const {
    const auto found = std::ranges::lower_bound(by_correlation_, std::pair{correlation, 0U});
    return found != by_correlation_.end() && found->first == correlation && has_submitted_[found->second];
  }

 private:
  /// Submits the operation when it ran, or, if the host was in a call then, just before that call.
  LoggedCall stand_in(const LoggedOperation& operation) const {
    LoggedCall call{{operation.start, operation.start}, no_id, 0, Api::unrecorded};
    const auto next = std::ranges::upper_bound(calls_, operation.start, {}, &LoggedCall::start);
    if (next == calls_.begin()) return call;
    const LoggedCall& previous = *std::prev(next);
    call.thread = previous.thread;
    if (operation.start < previous.end) call.start = call.end = previous.start;
    return call;
  }

  std::vector<LoggedCall>& calls_;
  std::vector<bool> has_submitted_;
  std::vector<std::pair<std::int64_t, std::uint32_t>> by_correlation_;
};

/// `submissions` are in the order in which their operations ran. Calls from two threads can overtake each other on
/// the way to a stream, and a stand-in can be too late.
void keep_stream_order(std::vector<OrderedCall>& submissions, std::size_t streams) {
  std::vector<const OrderedCall*> next_in_stream(streams);
  for (OrderedCall& call : std::views::reverse(submissions)) {
    const OrderedCall* next = std::exchange(next_in_stream[call.stream], &call);
    if (next == nullptr || !by_start(*next, call)) continue;
    call.end -= call.start - next->start;
    call.start = next->start;
    call.correlation = next->correlation;
  }
}

/// Some releases of CUPTI lose the records of a graph's kernels, and say nothing. `submissions` are as they ran.
void note_unexplained_idleness(ProfilerLog& log, const std::vector<OrderedCall>& submissions) {
  constexpr Timestamp longest_launch_latency = 1ms;
  constexpr int least_percent = 5;
  const Timestamp first_start = log.operations.front().start;
  Timestamp busy_until = first_start;
  Timestamp idle{};
  for (const OrderedCall& call : submissions) {
    const LoggedOperation& operation = log.operations[call.operation];
    const Timestamp delay = operation.start - std::max(busy_until, call.end);
    if (delay > longest_launch_latency) idle += delay;
    busy_until = std::max(busy_until, operation.end);
  }
  const std::int64_t percent = idle > 0ns ? 100 * idle / (busy_until - first_start) : 0;
  if (percent < least_percent) return;
  log.notices.push_back(fmt::format(
      "for {}% of its time the GPU had work waiting and ran none. The profiler lost records, or another process had "
      "the GPU, so a replay may be faster than the real run",
      percent));
}

/// The calls that matter although they submit nothing themselves.
std::vector<OrderedCall> other_calls(ProfilerLog& log, const Submitters& submitters) {
  std::vector<OrderedCall> others;
  std::unordered_map<std::uint32_t, LoggedCall> latest_of_thread;
  std::uint64_t lost_launches = 0;
  for (const LoggedCall& call : log.calls) {
    LoggedCall& latest = latest_of_thread[call.thread];
    if (call.api == latest.api && call.start < latest.end && call.end <= latest.end) continue;  // the driver's part
    latest = call;
    const bool has_submitted = can_submit(call.api) && submitters.has_submitted(call.correlation);
    if (!can_submit(call.api) || (call.api == Api::graph_launch && has_submitted)) others.push_back({call});
    // A copy or a memset of no bytes leaves no record, so only launches are missed.
    if ((call.api == Api::launch || call.api == Api::graph_launch) && !has_submitted) ++lost_launches;
    if (call.api == Api::graph_launch && has_submitted) ++log.contents.graph_launches;
  }
  log.count_unusable("of a launch with no record of its kernel", lost_launches);
  return others;
}

}  // namespace

std::vector<OrderedCall> order_calls(ProfilerLog& log) {
  sort_and_drop_strays(log);
  Submitters submitters(log.calls);
  std::vector<OrderedCall> submissions;
  submissions.reserve(log.operations.size());
  for (std::uint32_t index = 0; index < log.operations.size(); ++index) {
    const LoggedOperation& logged = log.operations[index];
    submissions.push_back({submitters.call_of(logged), index, logged.operation.stream});
  }
  if (const auto count = std::ranges::count(submissions, Api::unrecorded, &OrderedCall::api)) {
    log.notices.push_back(
        fmt::format("{} of {} GPU operations have no launch record, so each is submitted at about the time when it ran",
                    count, submissions.size()));
  }
  note_unexplained_idleness(log, submissions);
  keep_stream_order(submissions, log.streams.size());

  std::vector<OrderedCall> calls = other_calls(log, submitters);
  log.calls = std::vector<LoggedCall>();
  calls.insert(calls.end(), submissions.begin(), submissions.end());
  std::stable_sort(calls.begin(), calls.end(), by_start);
  return calls;
}

}  // namespace gpuvp::platform
