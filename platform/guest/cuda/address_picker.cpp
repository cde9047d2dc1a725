#include "platform/guest/cuda/address_picker.h"

#include "base/units.h"
#include "platform/guest/cuda/driver.h"
#include "platform/guest/cuda/errors.h"

namespace gpuvp::guest {

AddressPicker::AddressPicker(std::uint64_t start, std::uint64_t end, std::uint64_t thread_arena_size) {
  for (Arena& arena : thread_arenas_) {
    arena = {end - thread_arena_size, end, end - thread_arena_size};
    end = arena.start;
  }
  main_arena_ = {start, end, start};
}

std::uint64_t AddressPicker::take(std::uint64_t size) {
  std::optional<std::uint64_t> address;
  if (thread_number() != 0) address = take_from(thread_arenas_[thread_number() % thread_arenas_.size()], size);
  if (!address) address = take_from(main_arena_, size);
  require(address.has_value(), cudaErrorMemoryAllocation);
  return *address;
}

std::optional<std::uint64_t> AddressPicker::take_from(Arena& arena, std::uint64_t size) {
  if (size > arena.end - arena.start) return {};
  // A real GPU maps 2 MiB at a time, and so notices only an overrun that leaves them.
  const std::uint64_t unit = (Bytes{size} > 1_MiB ? 2_MiB : 4_KiB).count;
  const std::uint64_t with_gap = round_up(size, unit) + unit;

  for (const std::uint64_t from : {arena.next, arena.start}) {
    for (std::uint64_t address = round_up(from, unit); address + with_gap <= arena.end;) {
      const auto after = taken_.lower_bound(address + with_gap);
      if (after == taken_.begin() || std::prev(after)->second <= address) {
        arena.next = taken_[address] = address + with_gap;
        return address;
      }
      address = round_up(std::prev(after)->second, unit);
    }
  }
  return {};
}

}  // namespace gpuvp::guest
