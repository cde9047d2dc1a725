#pragma once

#include "models/gpu/description.h"
#include "models/gpu/kernel_cost.h"
#include "models/gpu/operation.h"

namespace gpuvp::models {

// What copies and fills cost alone. Those within the device are bound by its memory, and are run like kernels.
// One too small to fill a block has none: it needs its context's turn, and no SM.
KernelCost cost_of(const GpuDescription& gpu, const CopyOperation& copy);
KernelCost cost_of(const GpuDescription& gpu, const FillOperation& fill);

}  // namespace gpuvp::models
