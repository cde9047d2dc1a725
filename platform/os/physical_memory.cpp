#include "platform/os/physical_memory.h"

#include <algorithm>
#include <cstring>

#include "models/cpu/page_table.h"

namespace gpuvp::platform {

PhysicalMemory::PhysicalMemory(models::SparseStorage& storage) : storage_(storage) {
  // Commands use address 0 for "none", so the first page is never given out.
  free_runs_[models::page_size] = storage.bytes().size();
}

std::optional<std::uint64_t> PhysicalMemory::allocate(std::uint64_t size) {
  size = round_up(size, models::page_size);
  const auto run = std::ranges::find_if(free_runs_, [&](const auto& free) { return free.second - free.first >= size; });
  if (run == free_runs_.end()) return std::nullopt;
  const auto [start, end] = *run;
  free_runs_.erase(run);
  if (start + size < end) free_runs_[start + size] = end;
  return start;
}

void PhysicalMemory::free(std::uint64_t address, std::uint64_t size) {
  size = round_up(size, models::page_size);
  zero(address, size);
  std::uint64_t end = address + size;
  if (const auto after = free_runs_.extract(end)) end = after.mapped();
  const auto next = free_runs_.upper_bound(address);
  if (next != free_runs_.begin() && std::prev(next)->second == address) address = std::prev(next)->first;
  free_runs_[address] = end;
}

std::uint64_t PhysicalMemory::word_at(std::uint64_t address) const {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes(address, sizeof word).data(), sizeof word);
  return word;
}

}  // namespace gpuvp::platform
