#include "gpu_bridge/replay/host_shared_memory.h"

#include <fmt/core.h>

#include <cstring>

#include "base/random.h"

namespace gpuvp::bridge::replay {

void HostSharedMemory::add(DeviceAddress address, Bytes size) {
  // calloc's pages cost nothing until they are written.
  Range range{{static_cast<std::byte*>(std::calloc(size.count, 1)), std::free}, size.count};
  if (!range.bytes) throw RequestError(fmt::format("the host has no room for {} of shared memory", to_text(size)));
  ranges_.insert_or_assign(address, std::move(range));
}

std::map<DeviceAddress, HostSharedMemory::Range>::const_iterator HostSharedMemory::range_at(
    DeviceAddress address) const {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return ranges_.end();
  const auto candidate = std::prev(after);
  return address - candidate->first < candidate->second.size ? candidate : ranges_.end();
}

std::span<std::byte> HostSharedMemory::find(DeviceAddress address, std::uint64_t size) {
  const auto range = range_at(address);
  if (range == ranges_.end()) return {};
  const std::uint64_t offset = address - range->first;
  if (size > range->second.size - offset) return {};
  return {range->second.bytes.get() + offset, size};
}

bool HostSharedMemory::write_for_host(DeviceAddress to, std::span<const std::byte> bytes) {
  const std::span<std::byte> held = find(to, bytes.size());
  if (held.empty()) return false;
  std::uint64_t& digest = ranges_.at(range_at(to)->first).digest;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (held[at] == bytes[at]) continue;
    const std::uint64_t step = static_cast<std::uint64_t>(bytes[at]) - static_cast<std::uint64_t>(held[at]);
    digest += step * stable_hash({}, to + at);
    held[at] = bytes[at];
  }
  return true;
}

std::vector<HostWrites> HostSharedMemory::host_writes() const {
  std::vector<HostWrites> all;
  all.reserve(ranges_.size());
  for (const auto& [address, range] : ranges_) all.push_back({address, range.digest});
  return all;
}

std::vector<DeviceAddress> HostSharedMemory::ranges_passed(std::span<const std::byte> arguments) const {
  std::vector<DeviceAddress> passed;
  for (; arguments.size() >= sizeof(DeviceAddress); arguments = arguments.subspan(sizeof(DeviceAddress))) {
    DeviceAddress pointer = 0;
    std::memcpy(&pointer, arguments.data(), sizeof pointer);
    if (const auto range = range_at(pointer); range != ranges_.end()) passed.push_back(range->first);
  }
  return passed;
}

}  // namespace gpuvp::bridge::replay
