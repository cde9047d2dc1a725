#pragma once

#include "gpu_bridge/cpu/code.h"

namespace gpuvp::bridge::cpu {

/// How the addresses that an index gives a warp's lanes lie to each other, whatever is added to them all.
///
/// With AVX2, a survey step works this out into a register of its own. All loads and stores with that index then share
/// it, and if it depends on the thread alone, all blocks too. What is left for each is one test of its bounds.
struct Spread {
  /// Lanes are moved in groups of this many, where their addresses allow it.
  static constexpr unsigned group = 8;
  enum class Shape : u32 {
    unknown,  ///< they are misaligned or far apart, or there was no survey
    consecutive,
    consecutive_in_groups,
    same_in_groups,
    scattered,
  };

  Shape shape;
  u32 extent;          ///< from the lowest address to the end of the highest access
  u64 lowest;          ///< of the shifted indices
  Lanes<u32> offsets;  ///< from the lowest; not set if they are consecutive
};
static_assert(sizeof(Spread) <= 2 * sizeof(Row));

/// The step that surveys an index. It has the access's `index_shift`, and its size as `immediate`.
Execute surveyor(IndexKind kind);

}  // namespace gpuvp::bridge::cpu
