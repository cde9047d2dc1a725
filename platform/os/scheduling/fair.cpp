// As Linux does: real-time tasks go first, and the others share what is left by their nice values.
#include "platform/os/scheduling/policy.h"

namespace gpuvp::platform {
namespace {

constexpr double share_per_nice_step = 1.25;
constexpr double idle_weight = 3.0 / 1024;

double weight_of(int nice) {
  double weight = 1;
  for (int step = 0; step < nice; ++step) weight /= share_per_nice_step;
  for (int step = 0; step > nice; --step) weight *= share_per_nice_step;
  return weight;
}

}  // namespace

Standing fair_standing(const TaskPriority& priority) {
  using Class = TaskPriority::Class;
  if (priority.real_time > 0) return {.level = priority.real_time, .sliced = priority.scheduling_class != Class::fifo};
  return {.weight = priority.scheduling_class == Class::idle ? idle_weight : weight_of(priority.nice)};
}

}  // namespace gpuvp::platform
