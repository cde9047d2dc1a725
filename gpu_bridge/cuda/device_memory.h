#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge::cuda {

struct AddressRange {
  DeviceAddress start = 0, end = 0;

  std::uint64_t size() const { return end - start; }
  auto operator<=>(const AddressRange&) const = default;
};

/// A card's physical memory, which comes in whole granules.
class CardMemory {
 public:
  virtual ~CardMemory() = default;

  virtual std::uint64_t granule() const = 0;
  /// Puts memory behind whole granules. Throws a RequestError if the card has run out.
  virtual void back(AddressRange granules) = 0;
  /// Undoes one `back`.
  virtual void release(AddressRange granules) = 0;
  virtual void zero(AddressRange range) = 0;
};

/// A session's mappings, and the card's memory behind them. A mapping gets its memory when it is first used, and
/// neighbours share the granules in which they meet.
class DeviceMemory {
 public:
  explicit DeviceMemory(CardMemory& card) : card_(card) {}

  void map(DeviceAddress address, Bytes size);
  void unmap(DeviceAddress address);

  /// Makes the range usable. Throws a RequestError unless it lies within one mapping.
  void use(DeviceAddress address, Bytes size);
  /// There is no telling what a kernel will touch, and the card cannot fault memory in.
  void use_all();

 private:
  AddressRange mapping_around(DeviceAddress address, Bytes size) const;
  void back(AddressRange mapping);
  std::vector<AddressRange> blocks_under(AddressRange mapping) const;
  void release(std::span<const AddressRange> blocks);

  CardMemory& card_;
  std::map<DeviceAddress, DeviceAddress> mappings_;  // start to end
  std::set<AddressRange> unused_;
  std::map<AddressRange, int> block_users_;
};

}  // namespace gpuvp::bridge::cuda
