#include "platform/traces/profiler_log.h"

#include <fmt/core.h>

#include "base/error.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t most_records = 50'000'000;
constexpr std::size_t most_streams = 65'536;
constexpr std::size_t most_groups = 1024;
constexpr Timestamp longest_event = 24h;

struct ApiPrefix {
  std::string_view prefix;
  Api api;
};

// The first match counts. Names go on with variants and versions, as in cudaLaunchKernelExC_ptsz_v11060.
constexpr ApiPrefix api_prefixes[] = {
    {"LaunchHostFunc", Api::other},
    {"Launch", Api::launch},
    {"ExtLaunch", Api::launch},
    {"ModuleLaunch", Api::launch},
    {"ExtModuleLaunch", Api::launch},
    {"Memcpy", Api::synchronous_copy},
    {"Memset", Api::transfer},
    {"GraphLaunch", Api::graph_launch},
    {"EventRecord", Api::record_event},
    {"StreamWaitEvent", Api::wait_event},
    {"StreamSynchronize", Api::synchronize_stream},
    {"EventSynchronize", Api::synchronize_event},
    {"DeviceSynchronize", Api::synchronize_device},
    {"ThreadSynchronize", Api::synchronize_device},
    {"CtxSynchronize", Api::synchronize_device},
    {"FreeAsync", Api::other},
    {"MemFreeAsync", Api::other},
    {"Free", Api::free_memory},
    {"MemFree", Api::free_memory},
};

void check_limit(std::size_t count, std::size_t limit, std::string_view what) {
  if (count < limit) return;
  throw InputError(fmt::format("it has more than the limit of {} {}. Profile fewer steps", limit, what));
}

bool is_possible(const Interval& times) {
  return times.start >= -largest_timestamp && times.start <= largest_timestamp && times.end >= times.start &&
         times.end <= times.start + longest_event;
}

}  // namespace

Api classify_api(std::string_view function) {
  for (const std::string_view library : {"cuda", "cu", "hip"}) {
    if (function.starts_with(library)) function.remove_prefix(library.size());
  }
  for (const auto& [prefix, api] : api_prefixes) {
    if (!function.starts_with(prefix)) continue;
    return api == Api::synchronous_copy && function.find("Async") != std::string_view::npos ? Api::transfer : api;
  }
  return Api::other;
}

std::uint32_t ProfilerLog::name_index(std::string_view name) {
  name_sought_ = name;
  const auto [entry, is_new] = name_indices_.try_emplace(name_sought_, names.size());
  if (is_new) names.emplace_back(name);
  return entry->second;
}

std::uint32_t ProfilerLog::stream_index(std::int64_t device, std::int64_t number) {
  const auto [entry, is_new] = stream_indices_.try_emplace({device, number}, streams.size());
  if (is_new) {
    check_limit(streams.size(), most_streams, "streams");
    streams.push_back({.device = device, .number = number});
  }
  return entry->second;
}

std::uint32_t ProfilerLog::thread_index(std::int64_t id) {
  return thread_indices_.try_emplace(id, thread_indices_.size()).first->second;
}

std::uint32_t ProfilerLog::group_index(TraceGroup group) {
  const auto [entry, is_new] = group_indices_.try_emplace(std::move(group), groups.size());
  if (is_new) {
    check_limit(groups.size(), most_groups, "process groups");
    groups.push_back(entry->first);
  }
  return entry->second;
}

void ProfilerLog::add(const LoggedOperation& operation) {
  if (!is_usable(operation)) return;
  count(operation);
  operations.push_back(operation);
}

void ProfilerLog::add(const LoggedCall& call) {
  if (call.api != Api::other && is_usable(call)) calls.push_back(call);
}

void ProfilerLog::add_step_mark(Interval mark) {
  if (is_usable(mark)) step_marks.push_back(mark);
}

void ProfilerLog::add_to(std::vector<LoggedCollective>& list, LoggedCollective collective) {
  if (is_usable(collective)) list.push_back(std::move(collective));
}

void ProfilerLog::count(const LoggedOperation& operation) {
  if (!is_possible(operation)) return;
  switch (operation.operation.kind) {
    case TraceOperation::Kind::kernel:
      ++contents.kernels;
      contents.kernel_time = later_by(contents.kernel_time, operation.end - operation.start);
      break;
    case TraceOperation::Kind::copy:
      ++contents.copies;
      break;
    case TraceOperation::Kind::memset:
      ++contents.memsets;
      break;
  }
}

void ProfilerLog::count_unusable(std::string_view reason, std::uint64_t events) {
  if (events > 0) contents.unusable_events[std::string(reason)] += events;
}

bool ProfilerLog::is_usable(const Interval& times) {
  const std::size_t ranges = step_marks.size() + collective_calls.size() + collective_ranges.size();
  check_limit(operations.size() + calls.size() + ranges, most_records, "GPU operations and calls");
  if (!is_possible(times)) count_unusable("with a missing or impossible time");
  return is_possible(times);
}

}  // namespace gpuvp::platform
