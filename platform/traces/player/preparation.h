#pragma once

#include <span>

#include "base/event_sink.h"
#include "models/gpu/description.h"
#include "platform/scenario/scenario.h"
#include "platform/traces/player/replay.h"

namespace gpuvp::platform {

/// The replay of `spec`'s trace, fitted to its `step_time` on the card that it was taken on, and then scaled to
/// `targets`, which has a card for each of the trace's GPUs. Whatever that leaves in doubt becomes a notice.
Replay prepare_replay(const TraceSpec& spec, std::span<const models::GpuDescription* const> targets, EventSink& events);

}  // namespace gpuvp::platform
