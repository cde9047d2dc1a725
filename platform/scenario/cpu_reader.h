#pragma once

#include "platform/scenario/cpu_spec.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

inline constexpr std::uint32_t most_cores = 64;

/// Reads the scenario's `cpu`.
CpuSpec read_cpu(const Setting& group, std::vector<std::string>& notices);

}  // namespace gpuvp::platform
