#pragma once

#include <string_view>

#include "base/units.h"
#include "gpu_bridge/kernel_counters.h"
#include "models/gpu/description.h"
#include "models/gpu/kernel_cost.h"

namespace gpuvp::models {

struct KernelEstimate {
  Time duration{};  ///< alone on the GPU, without launch overhead
  Bytes dram_traffic;
  std::string_view bottleneck;  ///< in plain words, such as "memory bandwidth"; the text is static
};

/// Estimates a kernel's time on `gpu` from what the `cpu` back end counted. docs/ptx.md gives the method.
KernelEstimate estimate_kernel(const bridge::KernelCounters& counters, const KernelShape& shape,
                               const GpuDescription& gpu);

}  // namespace gpuvp::models
