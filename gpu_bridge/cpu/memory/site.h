#pragma once

#include "gpu_bridge/cpu/code.h"

namespace gpuvp::bridge::cpu {

struct Mapping;

enum class Intent : u8 { read, write, update };

/// The stretch of memory in which an instruction's addresses lay when it last ran, and most likely lie again.
struct Site {
  /// So that offsets, and the distances between them, fit 32 bits.
  static constexpr u64 largest_size = 1 << 30;

  u64 start = 0;  ///< as the instruction would write it: generic, or in its own space
  u32 size = 0;
  u32 plain_size = 0;  ///< the size, or 0 if an access needs more than moving its bytes
  std::byte* bytes = nullptr;
  Mapping* mapping = nullptr;  ///< of global and constant memory
  u32 last_offset = 0;
  ptx::Space space = ptx::Space::generic;
};

/// Some lanes' accesses to one site.
struct Accesses {
  const Site* site = nullptr;
  LaneMask lanes = 0;
  Lanes<u32> offsets;

  std::byte* place(unsigned lane) const { return site->bytes + offsets[lane]; }
  /// Calls `visit(lane, place)` for each lane, rising.
  template <class Visit>
  void for_each(Visit visit) const {
    std::byte* const bytes = site->bytes;
    if (lanes == all_lanes) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < warp_size; ++lane) visit(lane, bytes + offsets[lane]);
    } else {
      for (const unsigned lane : LanesOf{lanes}) visit(lane, bytes + offsets[lane]);
    }
  }
};

}  // namespace gpuvp::bridge::cpu
