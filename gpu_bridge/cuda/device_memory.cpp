#include "gpu_bridge/cuda/device_memory.h"

#include <fmt/core.h>

namespace gpuvp::bridge::cuda {

void DeviceMemory::map(DeviceAddress address, Bytes size) {
  const auto refusal = [&](std::string_view cause) {
    return RequestError(fmt::format("cannot map {} at {:#x}: {}", to_text(size), address, cause));
  };
  if (size.count == 0) throw refusal("the range is empty");
  if (address < device_window_start || address >= device_window_end || size.count > device_window_end - address) {
    throw refusal("it is outside the device window");
  }
  const AddressRange range{address, address + size.count};
  const auto next = mappings_.lower_bound(range.end);
  if (next != mappings_.begin() && std::prev(next)->second > range.start) throw refusal("it overlaps a mapping");
  mappings_.emplace(range.start, range.end);
  unused_.insert(range);
}

void DeviceMemory::unmap(DeviceAddress address) {
  const auto found = mappings_.find(address);
  if (found == mappings_.end()) throw RequestError(fmt::format("cannot unmap {:#x}: no mapping starts there", address));
  const AddressRange mapping{found->first, found->second};
  mappings_.erase(found);
  if (unused_.erase(mapping) == 0) release(blocks_under(mapping));
}

void DeviceMemory::use(DeviceAddress address, Bytes size) {
  if (const AddressRange mapping = mapping_around(address, size); unused_.contains(mapping)) back(mapping);
}

void DeviceMemory::use_all() {
  while (!unused_.empty()) back(*unused_.begin());
}

AddressRange DeviceMemory::mapping_around(DeviceAddress address, Bytes size) const {
  if (const auto next = mappings_.upper_bound(address); next != mappings_.begin()) {
    const auto [start, end] = *std::prev(next);
    if (address <= end && size.count <= end - address) return {start, end};
  }
  throw RequestError(fmt::format("the {} at {:#x} are not within one mapping", to_text(size), address));
}

void DeviceMemory::back(AddressRange mapping) {
  const std::vector<AddressRange> blocks = blocks_under(mapping);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    try {
      if (!block_users_.contains(blocks[i])) card_.back(blocks[i]);
    } catch (const RequestError&) {
      release(std::span(blocks).first(i));
      throw;
    }
    ++block_users_[blocks[i]];
  }
  card_.zero(mapping);
  unused_.erase(mapping);
}

/// A granule that the mapping covers in part is a block that neighbours may share. All the others are one block,
/// because the driver charges by the call.
std::vector<AddressRange> DeviceMemory::blocks_under(AddressRange mapping) const {
  const std::uint64_t granule = card_.granule();
  const AddressRange inner{round_up(mapping.start, granule), round_down(mapping.end, granule)};
  std::vector<AddressRange> blocks;
  if (mapping.start < inner.start) blocks.push_back({inner.start - granule, inner.start});
  if (inner.start < inner.end) blocks.push_back(inner);
  if (inner.start <= inner.end && inner.end < mapping.end) blocks.push_back({inner.end, inner.end + granule});
  return blocks;
}

void DeviceMemory::release(std::span<const AddressRange> blocks) {
  for (const AddressRange block : blocks) {
    if (--block_users_.at(block) > 0) continue;
    block_users_.erase(block);
    card_.release(block);
  }
}

}  // namespace gpuvp::bridge::cuda
