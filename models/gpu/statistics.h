#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

/// Why a context with work that could start has none running.
enum class WaitCause : std::uint8_t {
  turn,            ///< the policy has given the GPU, or the lock, to another
  context_switch,  ///< the GPU is changing contexts
  sms,             ///< other contexts' blocks fill the SMs, or are ahead in the queue for them
  copy_engine,     ///< another context's copy is ahead
};
inline constexpr std::array<std::string_view, 4> wait_cause_names{"turn", "context_switch", "sms", "copy_engine"};

/// While it is open, a context is in exactly one state: open = running + copying + waiting + launching + idle.
struct ContextStatistics {
  std::string tenant;
  std::uint64_t kernels = 0;  ///< completed
  Time kernel_time_alone{};   ///< the sum of their costs
  std::uint64_t copies = 0;
  Bytes copied;

  Time open{};
  Time running{};    ///< a kernel of its own is on the SMs
  Time copying{};    ///< none is, but a copy is under way
  Time waiting{};    ///< neither, though one could start
  Time launching{};  ///< its next operation is on its way: launch latency, and the gaps between operations
  Time idle{};

  std::array<Time, wait_cause_names.size()> waiting_by_cause{};  ///< by WaitCause; adds up to `waiting`
  std::map<std::string, Time> waiting_behind;                    ///< by tenant; adds up to `waiting`

  // Of its completed kernels, copies and fills.
  Time first_start = never;
  Time last_end{};
};

/// elapsed = busy + switching + idle.
struct GpuStatistics {
  Time elapsed{};
  Time busy{};  ///< with a kernel running
  Time switching{};
  Time idle{};
  std::uint64_t switches = 0;

  double utilization = 0;   ///< busy / elapsed
  double sm_occupancy = 0;  ///< the mean share of the SMs' room that blocks held
  /// Jain's index, from 1/n to 1, of how fast each context's kernels advanced while it had one ready or running.
  double fairness = 1;

  std::vector<ContextStatistics> contexts;  ///< by ContextId, closed ones too
};

}  // namespace gpuvp::models
