#pragma once

#include "platform/machine/run_plan.h"

namespace gpuvp::platform {

/// `execute`, in a forked child, since SystemC elaborates once per process. The caller must have no other thread.
/// The child's errors are thrown here. The child never outlives the caller, and `plan.stop` must be memory that both
/// share.
RunOutcome execute_in_child(const RunPlan& plan);

}  // namespace gpuvp::platform
