#pragma once

#include <span>

#include "platform/traces/call_order.h"
#include "platform/traces/profiler_log.h"
#include "platform/traces/step_cuts.h"
#include "platform/traces/trace.h"
#include "platform/traces/waits.h"

namespace gpuvp::platform {

/// A Trace with one step for each of `cuts`, and the GPUs, streams and threads that these use.
Trace build_steps(const ProfilerLog& log, std::span<const OrderedCall> calls, std::span<const Wait> waits,
                  std::span<const StepCut> cuts);

}  // namespace gpuvp::platform
