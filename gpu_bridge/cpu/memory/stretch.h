#pragma once

#include "gpu_bridge/cpu/code.h"

namespace gpuvp::bridge::cpu {

struct Mapping;

/// Addresses that lie side by side in host memory. Offsets in it fit 32 bits, which halves the work on them.
struct Stretch {
  u64 start = 0;  ///< as the instruction would write it: generic, or in its own space
  u32 size = 0;
  ptx::Space space = ptx::Space::generic;
  std::byte* bytes = nullptr;
  const Step* found_by = nullptr;

  // Of global memory.
  const Mapping* mapping = nullptr;
  u8* marks = nullptr;  ///< its part of the Footprint
};

}  // namespace gpuvp::bridge::cpu
