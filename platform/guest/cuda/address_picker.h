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

  enum class Start : std::uint8_t {
    on_a_page,
    /// Where in a page it would start if small ranges were packed, as cudaMalloc packs them. A real kernel's time can
    /// depend on that: atomics on a table of 1 KiB take half as long if it straddles a multiple of 1 KiB.
    as_if_packed,
  };

  /// Throws cudaErrorMemoryAllocation if there is no room.
  std::uint64_t take(std::uint64_t size, Start start = Start::on_a_page);
  void give_back(std::uint64_t address);

 private:
  struct Arena {
    std::uint64_t start = 0, end = 0, next = 0;
    std::uint64_t packed = 0;  ///< the bytes of its small ranges
  };

  struct Taken {
    std::uint64_t end = 0;  ///< of its gap
    Arena* arena = nullptr;
    std::uint64_t packed = 0;
  };

  std::optional<std::uint64_t> take_from(Arena& arena, std::uint64_t size, Start start);

  Arena main_arena_;
  std::array<Arena, 64> thread_arenas_;
  std::map<std::uint64_t, Taken> taken_;  // by first page
};

}  // namespace gpuvp::guest
