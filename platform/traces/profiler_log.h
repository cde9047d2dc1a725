#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "platform/traces/trace.h"

namespace gpuvp::platform {

/// On the profiler's clock, which may count from 1970 and so does not fit a Time.
using Timestamp = std::chrono::nanoseconds;

struct Interval {
  Timestamp start{};
  Timestamp end{};
};

/// Within this of zero, two times can be added or subtracted.
inline constexpr Timestamp largest_timestamp{4'000'000'000'000'000'000};

inline constexpr std::uint32_t no_index = std::numeric_limits<std::uint32_t>::max();
/// The profiler's numbers for calls, events, streams and devices are never negative.
inline constexpr std::int64_t no_id = -1;

/// What a function of the CUDA runtime or driver means to a replay.
enum class Api : std::uint8_t {
  other,
  launch,
  transfer,  ///< a copy or a memset
  synchronous_copy,
  graph_launch,
  record_event,
  wait_event,
  synchronize_stream,
  synchronize_event,
  synchronize_device,
  free_memory,  ///< may wait for the device
  unrecorded,   ///< stands for the call behind an operation, where the profiler missed it
};

Api classify_api(std::string_view function);

struct LoggedOperation : Interval {
  std::int64_t correlation = no_id;  ///< that of the call that submitted it
  TraceOperation operation;          ///< with no times yet, and its stream in ProfilerLog::streams
};

struct LoggedCall : Interval {
  std::int64_t correlation = no_id;
  std::uint32_t thread = 0;
  Api api = Api::other;
};

/// A call to NCCL, on the host.
struct LoggedCollective : Interval {
  TraceCollective collective;
};

/// The arguments of a call that records or waits, as far as the profiler kept them.
struct CallArguments {
  std::int64_t device = no_id;
  std::uint32_t stream = no_index;
  std::int64_t event = no_id;
  std::int64_t record = no_id;  ///< the correlation of the call that recorded the awaited event
};

struct LoggedStream {
  /// The legacy default stream and the blocking streams of a device wait for each other.
  enum class Kind : std::uint8_t { non_blocking, blocking, legacy_default };

  std::int64_t device = 0;
  std::int64_t number = 0;
  std::int32_t priority = 0;
  Kind kind = Kind::non_blocking;
};

/// The records of one process, in any order. The reader of a format fills it, and `read_trace` makes sense of it.
class ProfilerLog {
 public:
  // Each gives the same index for the same thing.
  std::uint32_t name_index(std::string_view name);
  std::uint32_t stream_index(std::int64_t device, std::int64_t number);
  std::uint32_t thread_index(std::int64_t id);
  std::uint32_t group_index(TraceGroup group);

  // Each counts a record with impossible times as unusable.
  void add(const LoggedOperation& operation);
  void add(const LoggedCall& call);
  void add_step_mark(Interval mark);
  /// To `collective_calls` or `collective_ranges`.
  void add_to(std::vector<LoggedCollective>& list, LoggedCollective collective);
  /// Adds to `contents` only, for the work of another process.
  void count(const LoggedOperation& operation);
  void count_unusable(std::string_view reason, std::uint64_t events = 1);

  std::vector<LoggedOperation> operations;
  std::vector<LoggedCall> calls;
  std::unordered_map<std::int64_t, CallArguments> arguments;  ///< by correlation
  std::vector<Interval> step_marks;
  std::vector<LoggedStream> streams;
  std::vector<std::string> names;
  std::map<std::int64_t, TraceGpu> gpus;  ///< by device

  std::vector<TraceGroup> groups{TraceGroup{}};  ///< the first stands for any that is unknown
  /// What NCCL's kernels say of themselves, by their stream and start.
  std::map<std::pair<std::uint32_t, Timestamp>, TraceCollective> kernel_collectives;
  std::vector<LoggedCollective> collective_calls;   ///< each comes before its launch, or encloses it
  std::vector<LoggedCollective> collective_ranges;  ///< which tell less, and count only if they enclose a launch
  std::optional<std::uint32_t> rank, world_size;

  std::optional<Bytes> gpu_memory;
  TraceContents contents;
  std::vector<std::string> notices;

 private:
  bool is_usable(const Interval& times);

  std::unordered_map<std::string, std::uint32_t> name_indices_;
  std::string name_sought_;  // keeps its capacity, so a look-up allocates nothing
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> stream_indices_;
  std::map<std::int64_t, std::uint32_t> thread_indices_;
  std::map<TraceGroup, std::uint32_t> group_indices_{{TraceGroup{}, 0}};
};

}  // namespace gpuvp::platform
