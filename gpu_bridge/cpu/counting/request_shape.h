#pragma once

#include <array>
#include <span>

#include "gpu_bridge/cpu/counting/costs.h"
#include "gpu_bridge/cpu/counting/tally.h"

namespace gpuvp::bridge::cpu::counting {

inline constexpr u32 sector_size = 32;
inline constexpr u32 line_size = 128;

/// The number of bits in a mask of a line's four sectors.
constexpr u32 sector_count(u32 sectors) { return 0x4332'3221'3221'2110U >> (4 * sectors) & 7; }

/// One request's use of one line of global memory.
struct LineUse {
  u64 line = 0;
  u32 instruction = 0;  ///< index into KernelCosts::memory_instructions
  u8 sectors = 0;       ///< a bit for each
  u8 atomic_turns = 0;
  u8 most_rivals = 0;  ///< lanes with one address, in an atomic
  bool ends_request = false;
};

/// How a warp's addresses lie in lines, sectors and banks, and what that costs.
class RequestShape {
 public:
  RequestShape(const MemoryRequest& request, const MemoryInstruction& instruction);

  /// Adds `weight` such requests. Of the L2 cache's counters, it adds what there would be without an L1 cache.
  void count(KernelCounters& counters, u64 weight) const;
  /// In global memory, by rising address.
  std::span<const LineUse> lines() const { return std::span(lines_).first(line_count_); }
  u32 different_bytes() const { return place_count_ * instruction_.size; }

 private:
  /// An address, and how many lanes want it.
  struct Place {
    u64 address;
    u32 lanes;
  };

  std::span<const Place> places() const { return std::span(places_).first(place_count_); }
  void find_places();
  void find_lines();
  u32 bank_passes(bool lanes_take_turns) const;
  bool neighbours_pair_up() const;
  bool is_irregular() const;
  void count_global(KernelCounters& counters, u64 weight) const;
  void count_shared(KernelCounters& counters, u64 weight) const;
  void count_local(KernelCounters& counters, u64 weight) const;

  const MemoryRequest& request_;
  const MemoryInstruction& instruction_;
  std::array<Place, warp_size> places_;
  std::array<LineUse, warp_size> lines_;
  u32 place_count_ = 0, line_count_ = 0;
};

}  // namespace gpuvp::bridge::cpu::counting
