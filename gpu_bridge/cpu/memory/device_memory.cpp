#include "gpu_bridge/cpu/memory/device_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpuvp::bridge::cpu {
namespace {

constexpr std::uint64_t heap_alignment = 16;
/// An address further than this from a mapping is not taken to have been meant for it.
constexpr Bytes near = 1_GiB;
/// Further below the device window than this lies the host's memory, its stack first.
constexpr Bytes window_margin = 16_MiB;

}  // namespace

std::string name_of(const Mapping& mapping) {
  // "4000 B" tells which array it is, and "3.906 KiB" does not.
  const Bytes bytes = {mapping.memory.size()};
  const bool is_odd = bytes > 1_KiB && bytes.count % (1_KiB).count != 0;
  const std::string size = is_odd ? fmt::format("{} B", bytes.count) : to_text(bytes);
  if (!mapping.variable.empty()) return fmt::format("the {} of {}", size, mapping.variable);
  if (is_odd) return "an allocation of " + size;
  const bool starts_with_vowel = size.starts_with('8') || size.starts_with("11 ") || size.starts_with("18 ");
  return fmt::format("{} {} allocation", starts_with_vowel ? "an" : "a", size);
}

DeviceMemory::DeviceMemory() : heap_free_{{heap_start, heap_size.count}} {
  mappings_.try_emplace(heap_start, heap_start, heap_size).first->second.variable = "the device heap";
  mappings_.try_emplace(workspace_start, workspace_start, workspace_size).first->second.variable = "the grid's barrier";
}

Mapping& DeviceMemory::map(DeviceAddress address, Bytes size) {
  if (address < device_window_start || address >= device_window_end || size.count > device_window_end - address ||
      address % allocation_alignment != 0) {
    throw RequestError(fmt::format("cannot map {} at {:#x}: that is not an aligned range of the device window",
                                   to_text(size), address));
  }
  // The heap lies above the window, so there always is a next mapping.
  const auto next = mappings_.lower_bound(address);
  if (next->first < address + std::max<std::uint64_t>(size.count, 1) ||
      (next != mappings_.begin() && std::prev(next)->second.end() > address)) {
    throw RequestError(fmt::format("cannot map {} at {:#x}: it overlaps another mapping", to_text(size), address));
  }
  Mapping& mapping = mappings_.try_emplace(next, address, address, size)->second;
  if (!notes_writes_) mapping.written.add_all();
  return mapping;
}

void DeviceMemory::unmap(DeviceAddress address) {
  if (address >= heap_start || mappings_.erase(address) == 0) {
    throw RequestError(fmt::format("cannot unmap {:#x}: it is not mapped", address));
  }
}

Mapping* DeviceMemory::find(DeviceAddress address, std::uint64_t size) {
  const auto next = mappings_.upper_bound(address);
  if (next == mappings_.begin()) return nullptr;
  Mapping& mapping = std::prev(next)->second;
  return address <= mapping.end() && size <= mapping.end() - address ? &mapping : nullptr;
}

Mapping& DeviceMemory::holder_of(DeviceAddress address, Bytes size) {
  Mapping* mapping = find(address, size.count);
  if (mapping == nullptr) {
    throw RequestError(
        fmt::format("{} at {:#x} is not mapped: it is {}", to_text(size), address, describe_stray(address)));
  }
  return *mapping;
}

const std::byte* DeviceMemory::for_reading(DeviceAddress address, Bytes size) {
  const Mapping& mapping = holder_of(address, size);
  return mapping.memory.data() + (address - mapping.start);
}

std::byte* DeviceMemory::for_writing(DeviceAddress address, Bytes size) {
  Mapping& mapping = holder_of(address, size);
  mapping.written.add(address - mapping.start, size.count);
  return mapping.memory.for_writing(address - mapping.start, size.count);
}

void DeviceMemory::copy(DeviceAddress to, DeviceAddress from, Bytes size) {
  Mapping &source = holder_of(from, size), &target = holder_of(to, size);
  // Gaps in the source may be padding, so only a copy of nothing but unwritten bytes leaves its target as it was.
  if (source.written.has_any(from - source.start, size.count)) target.written.add(to - target.start, size.count);
  std::memmove(target.memory.for_writing(to - target.start, size.count), for_reading(from, size), size.count);
}

void DeviceMemory::fill(DeviceAddress address, std::byte value, Bytes size) {
  Mapping& mapping = holder_of(address, size);
  mapping.written.add(address - mapping.start, size.count);
  mapping.memory.fill(address - mapping.start, value, size.count);
}

void DeviceMemory::stop_noting_writes() {
  if (!std::exchange(notes_writes_, false)) return;
  for (auto& [address, mapping] : mappings_) mapping.written.add_all();
}

std::string DeviceMemory::describe_stray(DeviceAddress address) const {
  if (address < 4096) return "a null pointer";
  const auto next = mappings_.upper_bound(address);
  const Mapping* below = next == mappings_.begin() ? nullptr : &std::prev(next)->second;
  if (below != nullptr && address < below->end()) return "across the end of " + name_of(*below);

  const Bytes past = {below != nullptr ? address - below->end() : UINT64_MAX};
  const Bytes before = {next != mappings_.end() ? next->first - address : UINT64_MAX};
  if (std::min(past, before) > near || address < device_window_start - window_margin.count) {
    return "outside device memory, as a host pointer would be";
  }
  if (before < past) return fmt::format("{} before {}", to_text(before), name_of(next->second));
  return fmt::format("{} past {}", past.count == 0 ? "just" : to_text(past), name_of(*below));
}

DeviceAddress DeviceMemory::allocate_in_heap(std::uint64_t size, Bytes limit) {
  if (size > heap_size.count) return 0;
  size = round_up(std::max<std::uint64_t>(size, 1), heap_alignment);
  const auto gap = std::ranges::find_if(heap_free_, [&](const auto& free) { return free.second >= size; });
  if (gap == heap_free_.end() || gap->first - heap_start + size > limit.count) return 0;
  const auto [address, gap_size] = *gap;
  heap_free_.erase(gap);
  if (gap_size > size) heap_free_[address + size] = gap_size - size;
  heap_used_[address] = size;
  return address;
}

bool DeviceMemory::free_in_heap(DeviceAddress address) {
  auto used = heap_used_.extract(address);
  if (used.empty()) return false;
  const auto gap = heap_free_.insert(std::move(used)).position;
  const auto join_next = [&](auto first) {
    const auto second = std::next(first);
    if (second == heap_free_.end() || first->first + first->second != second->first) return;
    first->second += second->second;
    heap_free_.erase(second);
  };
  join_next(gap);
  if (gap != heap_free_.begin()) join_next(std::prev(gap));
  return true;
}

}  // namespace gpuvp::bridge::cpu
