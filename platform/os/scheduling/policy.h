#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/units.h"

namespace gpuvp::platform {

struct SchedulerOptions {
  std::string policy = "fair";
  Time time_slice = 3ms;
  Time switch_cost = 1us;
};

/// What the scenario and the program have asked for a task.
struct TaskPriority {
  static constexpr int least_nice = -20;
  static constexpr int most_nice = 19;
  static constexpr int highest_real_time = 99;

  /// Linux's SCHED_ constants.
  enum class Class : std::uint8_t { normal = 0, fifo = 1, round_robin = 2, batch = 3, idle = 5 };

  int tenant = 0;  ///< the tenant's `priority`
  Class scheduling_class = Class::normal;
  int real_time = 0;  ///< from 1 in the classes fifo and round_robin, and else 0
  int nice = 0;
};

/// What a policy makes of a priority.
struct Standing {
  std::int64_t level = 0;  ///< a task never waits while one of a lower level runs on a core that it may use
  double weight = 0;       ///< within a level, its share of the time. With none, tasks go in order of arrival
  bool sliced = true;      ///< whether it gives way to its equals at the end of a time slice
};

using SchedulingPolicy = Standing (*)(const TaskPriority&);

// One file each.
Standing fair_standing(const TaskPriority& priority);
Standing round_robin_standing(const TaskPriority& priority);
Standing priority_standing(const TaskPriority& priority);

std::span<const std::string_view> scheduling_policy_names();
/// `name` must be one of the above.
SchedulingPolicy scheduling_policy(std::string_view name);

}  // namespace gpuvp::platform
