// Fixed priorities with preemption: first the tenant's, then the thread's own. Equals take turns.
#include "platform/os/scheduling/policy.h"

namespace gpuvp::platform {
namespace {

using Class = TaskPriority::Class;

constexpr std::int64_t levels_per_tenant = 256;

/// Idle is 0, the nice values follow, and then the real-time priorities.
int level_within_tenant(const TaskPriority& priority) {
  if (priority.scheduling_class == Class::idle) return 0;
  const int nice = priority.real_time > 0 ? TaskPriority::least_nice : priority.nice;
  return 1 + (TaskPriority::most_nice - nice) + priority.real_time;
}

}  // namespace

Standing priority_standing(const TaskPriority& priority) {
  return {.level = priority.tenant * levels_per_tenant + level_within_tenant(priority),
          .sliced = priority.scheduling_class != Class::fifo};
}

}  // namespace gpuvp::platform
