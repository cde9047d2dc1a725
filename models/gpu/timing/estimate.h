#pragma once

#include "base/units.h"
#include "gpu_bridge/kernel_counters.h"
#include "models/gpu/description.h"
#include "models/gpu/kernel_cost.h"
#include "models/gpu/kernel_profile.h"

namespace gpuvp::models {

struct KernelEstimate {
  Time duration{};  ///< alone on the GPU, without launch overhead
  Bytes dram_traffic;
  Bottleneck bottleneck{};
  double occupancy = 0;  ///< the share of the card's places for warps that it fills
};

/// Estimates a kernel's time on `gpu` from what the `cpu` back end counted. docs/kernel-time.md gives the method.
KernelEstimate estimate_kernel(const bridge::KernelCounters& counters, const KernelShape& shape,
                               const GpuDescription& gpu);

/// What the results say of one launch.
KernelProfile profile_launch(const bridge::KernelCounters& counters, const KernelEstimate& estimate);

}  // namespace gpuvp::models
