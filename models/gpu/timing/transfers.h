#pragma once

#include "models/gpu/description.h"
#include "models/gpu/kernel_cost.h"
#include "models/gpu/operation.h"

namespace gpuvp::models {

// What copies and fills cost alone. Those within the device are bound by its memory, and are run like kernels.
// One too small to fill a block has none: it needs its context's turn, and no SM.
KernelCost cost_of(const GpuDescription& gpu, const CopyOperation& copy);
KernelCost cost_of(const GpuDescription& gpu, const FillOperation& fill);

/// By which the driver hands an operation to the card. Copies of each direction have their own.
enum class Channel : std::uint8_t { compute, to_device, to_host };
Channel channel_of(const Operation& operation);

/// What a stream loses, besides the usual gap, between operations on these channels.
Time handover_time(const GpuDescription& gpu, Channel from, Channel to);

}  // namespace gpuvp::models
