#pragma once

#include <atomic>
#include <functional>

#include "platform/cluster/outcome.h"

namespace gpuvp::platform::cluster {

/// Schedules the study's log, with slowdowns from the GPU model. That runs in child processes, so the caller must have
/// no other thread, and `stop` must be memory that they share. `on_progress` is called often, and may be empty.
/// Throws an InputError for a trace that cannot be used.
Outcome run_study(const Study& study, const std::atomic<bool>& stop, const std::function<void(LogTime)>& on_progress);

}  // namespace gpuvp::platform::cluster
