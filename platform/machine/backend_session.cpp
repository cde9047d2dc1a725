#include "platform/machine/backend_session.h"

#include <fmt/core.h>

#include "gpu_bridge/replay/recorder.h"
#include "gpu_bridge/replay/replay.h"

namespace gpuvp::platform {

std::unique_ptr<bridge::Backend> open_backend_session(const RunPlan& plan, const bridge::SessionOwner& owner,
                                                      EventSink& events) {
  const auto notice = [&events](const std::string& text) { events.notice(text); };
  std::unique_ptr<bridge::Backend> session = plan.backend.recording
                                                 ? bridge::replay::open_replay(*plan.backend.recording, owner, notice)
                                                 : bridge::open_session(plan.backend, plan.stop, owner);
  return plan.recorder ? plan.recorder->record(std::move(session), owner) : std::move(session);
}

void finish_recording(const RunPlan& plan, EventSink& events) {
  try {
    if (plan.recorder) plan.recorder->finish();
  } catch (const Error& error) {
    events.notice(fmt::format("the recording could not be written: {}", error.what()));
  }
}

}  // namespace gpuvp::platform
