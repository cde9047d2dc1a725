#pragma once

#include "gpu_bridge/cpu/code.h"

namespace gpuvp::bridge::cpu {

struct Mapping;

inline constexpr u32 sector_size = 32;
inline constexpr u32 line_size = 128;

enum class Intent : u8 { read, write, update };

/// Addresses that lie side by side in host memory: at most 1 GiB of them, so that distances fit 32 bits.
struct Stretch {
  u64 start = 0;  ///< as the instruction would write it: generic, or in its own space
  u32 size = 0;
  ptx::Space space = ptx::Space::generic;
  std::byte* bytes = nullptr;

  // Of global memory.
  const Mapping* mapping = nullptr;
  u8* marks = nullptr;  ///< its part of the Footprint
};

/// How the addresses of a warp's lanes lie around that of the first, the leader. A memory instruction mostly has the
/// same pattern time after time, so all that follows from it is worked out once.
struct Pattern {
  /// Lanes are moved in groups of this many, where their addresses allow it.
  static constexpr unsigned group = 8;
  enum class Shape : u8 { scattered, consecutive_in_groups, same_in_groups };

  /// Distances between which every sector is used.
  struct Span {
    s32 first, last;
  };

  void find_spans();
  /// How often shared memory's 32 banks have to be read for it, if the leader is at `offset`.
  u32 bank_passes(u32 offset) {
    u8& known = passes[offset % 4];
    if (known == 0) known = count_bank_passes(offset % 4);
    return known;
  }
  u8 count_bank_passes(s32 offset) const;

  Lanes<s32> distances;  ///< 0 for lanes that take no part
  LaneMask lanes = 0;
  s32 lowest = 0, highest = 0;
  Shape shape = Shape::scattered;
  u8 span_count = 0;
  std::array<u8, 4> passes{};         ///< by the leader's byte in its word; 0 until it is needed
  std::array<Span, warp_size> spans;  ///< in global memory
};

/// What a memory instruction found when it last ran on this host thread.
struct Site {
  const Step* step = nullptr;
  Stretch stretch;
  u32 last_offset = 0;  ///< the leader's
  Pattern pattern;
};

}  // namespace gpuvp::bridge::cpu
