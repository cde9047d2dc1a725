#pragma once

#include "platform/scenario/scenario.h"

namespace gpuvp::platform {

/// Throws an InputError that names what a real host cannot do as the scenario says, such as its policy.
void check_measurable(const Scenario& scenario);

/// The GPU that all tenants of such a scenario use.
inline const GpuSpec& shared_gpu(const Scenario& scenario) {
  return scenario.gpus[scenario.tenants.front().ranks.front().gpus.front()];
}

}  // namespace gpuvp::platform
