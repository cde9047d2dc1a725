#pragma once

#include "platform/scenario/cpu_spec.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

/// Reads the scenario's `cpu`.
inline constexpr std::uint32_t most_cores = 64;

CpuSpec read_cpu(const Setting& group, std::vector<std::string>& notices);

}  // namespace gpuvp::platform
