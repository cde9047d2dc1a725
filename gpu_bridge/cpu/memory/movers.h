#pragma once

#include "gpu_bridge/cpu/decode/operation.h"

namespace gpuvp::bridge::cpu {

// The steps that move 1, 2 or 4 elements of 1, 2, 4 or 8 bytes for each lane.

/// A narrow element is extended with zeros.
Handler loader(u32 element_size, std::size_t count);
/// Of lanes that store to the same place, the highest wins.
Handler storer(u32 element_size, std::size_t count);

}  // namespace gpuvp::bridge::cpu
