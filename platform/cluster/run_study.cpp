#include "platform/cluster/run_study.h"

#include "platform/cluster/model/schedule.h"
#include "platform/cluster/simulated_sharing.h"

namespace gpuvp::platform::cluster {

Outcome run_study(const Study& study, const std::atomic<bool>& stop, const std::function<void(LogTime)>& on_progress) {
  SimulatedSharing sharing(study, stop);
  Outcome outcome = schedule(study, sharing, {&stop, on_progress});
  outcome.notices.insert(outcome.notices.end(), sharing.notices().begin(), sharing.notices().end());
  return outcome;
}

}  // namespace gpuvp::platform::cluster
