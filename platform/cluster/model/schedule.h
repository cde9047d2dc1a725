#pragma once

#include <atomic>
#include <functional>

#include "platform/cluster/model/sharing_model.h"
#include "platform/cluster/outcome.h"

namespace gpuvp::platform::cluster {

/// Each may be empty.
struct ScheduleHooks {
  const std::atomic<bool>* stop = nullptr;
  std::function<void(LogTime)> on_progress;
  /// Of every attempt, in the order in which they are started. `job` is in JobLog::jobs.
  std::function<void(std::uint32_t job, LogTime time, const Allocation& allocation)> on_start;
};

/// Runs the study. Throws an InputError for one that cannot be run.
Outcome schedule(const Study& study, SharingModel& sharing, const ScheduleHooks& hooks = {});

}  // namespace gpuvp::platform::cluster
