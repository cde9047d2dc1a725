#pragma once

#include <vector>

#include "models/gpu/description.h"
#include "platform/traces/player/replay.h"
#include "platform/traces/trace.h"

namespace gpuvp::platform {

/// The calls of all steps and threads as one list. Operations are numbered through the steps.
std::vector<ReplayAction> host_actions(const Trace& trace, const models::GpuDescription& card);

}  // namespace gpuvp::platform
