#pragma once

#include "base/units.h"
#include "models/gpu/description.h"
#include "platform/traces/player/replay.h"

namespace gpuvp::platform {

/// The mean step time of one pass through `replay`, in a closed loop, with a core and a `card` for each of its GPUs.
Time step_time_alone(const Replay& replay, const models::GpuDescription& card);

/// Sets the replay's scales so that its step time alone is `target`, or as near as can be, and returns that time.
///
/// A profiler slows the host, so it is the host's work that is scaled. Where that work hides behind the GPU's, it
/// cannot be the whole cause. Then a shorter `target` also shortens the kernels, by up to 15%; and one that is up
/// to 30% longer is put down to throttling, which a few profiled steps are too short to bring on.
Time fit_step_time(Replay& replay, const models::GpuDescription& card, Time target);

}  // namespace gpuvp::platform
