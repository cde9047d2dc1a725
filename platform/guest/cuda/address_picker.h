#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

namespace gpuvp::guest {

/// Chooses addresses in one part of the device window.
///
/// Each thread has an arena, so its addresses do not depend on how threads interleave; what is too large for it goes to
/// the main thread's. A gap follows each range, and a freed range is used again as late as possible, so that an overrun
/// or a stale pointer faults.
class AddressPicker {
 public:
  AddressPicker(std::uint64_t start, std::uint64_t end, std::uint64_t thread_arena_size);

  /// The address is a multiple of 4 KiB. Throws cudaErrorMemoryAllocation if there is no room.
  std::uint64_t take(std::uint64_t size);
  void give_back(std::uint64_t address) { taken_.erase(address); }

 private:
  struct Arena {
    std::uint64_t start = 0, end = 0, next = 0;
  };

  std::optional<std::uint64_t> take_from(Arena& arena, std::uint64_t size);

  Arena main_arena_;
  std::array<Arena, 64> thread_arenas_;
  std::map<std::uint64_t, std::uint64_t> taken_;  // the end of each range's gap, by its address
};

}  // namespace gpuvp::guest
