#pragma once

#include <optional>
#include <span>
#include <string>

#include "models/gpu/description.h"
#include "platform/traces/player/replay.h"
#include "platform/traces/trace.h"

namespace gpuvp::platform {

/// The best description of the card that a trace was taken on.
struct RecordingCard {
  models::GpuDescription description;
  enum class Match : std::uint8_t {
    model,    ///< by its name
    similar,  ///< an unknown model, taken for the nearest generation with its own count of SMs
    none,     ///< the trace does not say, so it is taken to be the target
  } match = Match::none;
};

RecordingCard identify_card(const TraceGpu& recorded, std::span<const models::GpuDescription> known,
                            const models::GpuDescription& target);

/// Whether the two differ in nothing that `scale_to_card` looks at.
bool runs_alike(const models::GpuDescription& a, const models::GpuDescription& b);

/// Turns the durations of the operations on the trace's GPU number `gpu` into estimates for another card.
void scale_to_card(Replay& replay, std::uint32_t gpu, const models::GpuDescription& from,
                   const models::GpuDescription& to);

}  // namespace gpuvp::platform
