#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "platform/traces/call_order.h"
#include "platform/traces/profiler_log.h"

namespace gpuvp::platform {

/// A stretch of the host's time, and the calls that start in it. One of them submits an operation.
struct StepCut : Interval {
  std::size_t first_call = 0;
  std::size_t end_call = 0;
  bool is_open = false;  ///< the trace stops with its work under way
};

enum class Cutting : std::uint8_t {
  into_steps,  ///< at the ProfilerStep marks; without marks, after each device synchronisation that follows GPU work
  whole,
};

/// Notes in the log's `contents` which it was, and what lies outside the marks.
std::vector<StepCut> cut_steps(ProfilerLog& log, std::span<const OrderedCall> calls, Cutting cutting);

}  // namespace gpuvp::platform
