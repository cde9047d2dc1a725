#pragma once

#include <cstdint>
#include <vector>

#include "platform/traces/profiler_log.h"

namespace gpuvp::platform {

/// A call that submits one operation, or none.
struct OrderedCall : LoggedCall {
  std::uint32_t operation = no_index;  ///< in ProfilerLog::operations
  std::uint32_t stream = no_index;     ///< of its operation; `find_waits` gives one to a synchronisation too

  bool submits() const { return operation != no_index; }
  bool submits_graph_node() const { return submits() && api == Api::graph_launch; }
};

/// Sorts the log's operations by start, and turns its calls into one sequence, by start, in which each operation is
/// submitted once and each stream gets its operations in the order in which it ran them.
std::vector<OrderedCall> order_calls(ProfilerLog& log);

}  // namespace gpuvp::platform
