#pragma once

#include "platform/cluster/model/schedule.h"
#include "platform/cluster/model/slowdowns.h"

namespace gpuvp::platform::cluster {

// The two kinds of run. Each fills all of the outcome but `sharing`.

/// Jobs come when the log says, wait in the queue, run and leave.
Outcome play_log(const Workload& workload, Slowdowns& slowdowns, const ScheduleHooks& hooks);
/// Jobs drawn from the log are placed one after the other, and none leaves.
Outcome fill_cluster(const Workload& workload, Slowdowns& slowdowns, const ScheduleHooks& hooks);

}  // namespace gpuvp::platform::cluster
