#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "platform/traces/call_order.h"
#include "platform/traces/profiler_log.h"

namespace gpuvp::platform {

/// A call's operation, or the host if it submits none, waits for an operation that an earlier call submitted.
struct Wait {
  std::uint32_t call = 0;
  std::uint32_t operation = 0;
};

/// Works out who waited for what, by call, and gives each stream and device synchronisation its stream. Where the
/// profiler did not say, it goes by the recorded times, and so supposes no wait that the real run contradicts.
std::vector<Wait> find_waits(ProfilerLog& log, std::span<OrderedCall> calls);

}  // namespace gpuvp::platform
