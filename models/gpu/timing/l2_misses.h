#pragma once

#include "base/units.h"
#include "gpu_bridge/kernel_counters.h"

namespace gpuvp::models {

/// The bytes that go between DRAM and an L2 cache of that size, if the kernel before used the same data.
double dram_bytes(const bridge::KernelCounters& counters, Bytes l2_cache);

/// The bytes that go between the SMs and the L2 cache.
double l2_bytes(const bridge::KernelCounters& counters);

}  // namespace gpuvp::models
