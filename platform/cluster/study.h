#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "models/gpu/description.h"
#include "models/gpu/sharing/sharing.h"

namespace gpuvp::platform::cluster {

/// Time in a job log, from its start. Logs outlast the 106 days of Time.
using LogTime = std::chrono::microseconds;
/// The most that any time of a study may be, so that sums of them cannot overflow.
inline constexpr LogTime longest_time = std::chrono::years{1000};
constexpr double seconds_of(LogTime time) { return static_cast<double>(time.count()) / 1e6; }

/// CPUs and shares of a GPU are counted in thousandths, so that they add up exactly.
inline constexpr std::uint32_t whole = 1000;
/// Rounds down, so that N shares of 1/N fit together, but not to nothing.
constexpr std::uint32_t thousandths(double amount) {
  return std::max(static_cast<std::uint32_t>(amount * whole + 1e-6), amount > 0 ? 1U : 0U);
}
inline constexpr std::uint32_t most_gpus_per_node = 1024;
inline constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// What a job needs: `parts` equal parts, all at once. The amounts are those of one part.
struct Request {
  Bytes memory;
  std::uint32_t milli_cpus = 0;
  std::uint32_t gpus = 0;           ///< each a different card
  std::uint32_t gpu_share = whole;  ///< of each of them: 1 to `whole`
  std::uint32_t gpu_types = none;   ///< in JobLog::gpu_type_lists; `none` takes any
  std::uint32_t mig = none;         ///< in JobLog::mig_profiles: a slice of each GPU, in place of `gpu_share`
  std::uint32_t parts = 1;
  /// Whether parts may share a node, as the processors of an SWF job do. Else each has a node of its own.
  /// It is ignored for fractions and slices.
  bool parts_share_nodes = false;

  auto operator<=>(const Request&) const = default;
};

struct Job {
  std::string name;
  LogTime submit{};
  LogTime run_time{};    ///< with nobody else on its GPUs; may be zero
  LogTime time_limit{};  ///< the user's; zero if the log has none
  Request request;
  std::uint32_t user = none;   ///< in JobLog::users
  std::uint32_t trace = none;  ///< in JobLog::traces
};

struct JobTrace {
  std::string name;  ///< for messages and results
  std::filesystem::path path;
  std::optional<Time> step_time;
};

struct JobLog {
  std::vector<Job> jobs;  ///< in any order; of those submitted together, the earlier here is queued first
  std::vector<std::string> users;
  std::vector<std::vector<std::string>> gpu_type_lists;  ///< each matched with GpuType::name, whatever the case
  std::vector<std::string> mig_profiles;                 ///< "3g.40gb"
  std::vector<JobTrace> traces;
};

struct GpuType {
  std::string name;
  /// Without one, the type has no MIG slices, and its jobs do not slow each other.
  std::optional<models::GpuDescription> description;
  /// Under `exclusive` a fraction takes a whole GPU, and under `mig` the smallest slice that covers it.
  models::SharingOptions sharing;
};

struct Node {
  static constexpr Bytes unlimited_memory{std::uint64_t{1} << 62};

  std::string name;
  Bytes memory = unlimited_memory;
  std::uint32_t milli_cpus = 0;
  std::uint32_t gpus = 0;
  std::uint32_t gpu_type = none;  ///< in Study::gpu_types; needed if it has GPUs
};

/// Something that happens to a node. One whose first `join` or `fail` is a `join` is absent until then.
struct Event {
  enum class Action : std::uint8_t { join, slow, fail };

  LogTime at{};
  std::uint32_t node = 0;
  Action action = Action::fail;
  double factor = 1;  ///< `slow`: from now on its jobs take this many times their usual time
};

/// A job log, a cluster, and the way to schedule the one on the other.
struct Study {
  JobLog log;
  std::vector<Node> nodes;
  std::vector<GpuType> gpu_types;
  std::vector<Event> events;  ///< in order of time
  std::string queue = "backfill";
  std::string placement = "best-fit";
  std::uint64_t seed = 1;
  std::optional<LogTime> duration;
  /// 1.3 for `fill: 130%`. Times, the queue, events and `duration` then play no part.
  std::optional<double> fill;
};

}  // namespace gpuvp::platform::cluster
