#include "platform/os/scheduling/policy.h"

#include <algorithm>
#include <array>

namespace gpuvp::platform {
namespace {

constexpr std::array<std::string_view, 3> names{"fair", "round-robin", "priority"};
constexpr std::array<SchedulingPolicy, names.size()> policies{fair_standing, round_robin_standing, priority_standing};

}  // namespace

std::span<const std::string_view> scheduling_policy_names() { return names; }

SchedulingPolicy scheduling_policy(std::string_view name) {
  return policies.at(std::ranges::find(names, name) - names.begin());
}

}  // namespace gpuvp::platform
