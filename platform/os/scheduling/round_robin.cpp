// One queue and equal turns. No priority counts, and a task that wakes goes to the back.
#include "platform/os/scheduling/policy.h"

namespace gpuvp::platform {

Standing round_robin_standing(const TaskPriority& /*priority*/) { return {}; }

}  // namespace gpuvp::platform
