#include "platform/guest/cuda/address_picker.h"

#include "base/units.h"
#include "platform/guest/cuda/driver.h"
#include "platform/guest/cuda/errors.h"

namespace gpuvp::guest {
namespace {

constexpr std::uint64_t page_size = 4096;
constexpr std::uint64_t packing_step = 512;

}  // namespace

AddressPicker::AddressPicker(std::uint64_t start, std::uint64_t end, std::uint64_t thread_arena_size) {
  for (Arena& arena : thread_arenas_) {
    arena = {end - thread_arena_size, end, end - thread_arena_size};
    end = arena.start;
  }
  main_arena_ = {start, end, start};
}

std::uint64_t AddressPicker::take(std::uint64_t size, Start start) {
  std::optional<std::uint64_t> address;
  if (thread_number() != 0) address = take_from(thread_arenas_[thread_number() % thread_arenas_.size()], size, start);
  if (!address) address = take_from(main_arena_, size, start);
  require(address.has_value(), cudaErrorMemoryAllocation);
  return *address;
}

void AddressPicker::give_back(std::uint64_t address) {
  const auto entry = taken_.extract(round_down(address, page_size));
  if (entry) entry.mapped().arena->packed -= entry.mapped().packed;
}

std::optional<std::uint64_t> AddressPicker::take_from(Arena& arena, std::uint64_t size, Start start) {
  if (size > arena.end - arena.start) return {};
  // A real GPU maps 2 MiB at a time, and so notices only an overrun that leaves them.
  const bool is_small = Bytes{size} <= 1_MiB, is_packed = is_small && start == Start::as_if_packed;
  const std::uint64_t unit = is_small ? page_size : (2_MiB).count;
  const std::uint64_t offset = is_packed ? arena.packed % page_size : 0;
  const std::uint64_t with_gap = round_up(offset + size, unit) + unit;

  for (const std::uint64_t from : {arena.next, arena.start}) {
    for (std::uint64_t address = round_up(from, unit); address + with_gap <= arena.end;) {
      const auto after = taken_.lower_bound(address + with_gap);
      if (after == taken_.begin() || std::prev(after)->second.end <= address) {
        const Taken taken{address + with_gap, &arena, is_packed ? round_up(size, packing_step) : 0};
        taken_[address] = taken;
        arena.next = taken.end;
        arena.packed += taken.packed;
        return address + offset;
      }
      address = round_up(std::prev(after)->second.end, unit);
    }
  }
  return {};
}

}  // namespace gpuvp::guest
