#pragma once

#include <memory>

#include "base/event_sink.h"
#include "platform/machine/run_plan.h"

namespace gpuvp::platform {

/// One process's session with the plan's back end, or with the recording that stands for it; recorded if the run is.
std::unique_ptr<bridge::Backend> open_backend_session(const RunPlan& plan, const bridge::SessionOwner& owner,
                                                      EventSink& events);

/// Completes the plan's recording, if it has one. If that fails, a notice says why.
void finish_recording(const RunPlan& plan, EventSink& events);

}  // namespace gpuvp::platform
