#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge::replay {

/// What the host had done to one managed or mapped range when a kernel started.
struct HostWrites {
  DeviceAddress range = 0;
  /// A weighted sum of the steps that its bytes took, so it is the same however many launches saw them on their way.
  std::uint64_t digest = 0;
};

/// The device's copy of managed and mapped memory, in which the host's changes are told from the kernels'.
class HostSharedMemory {
 public:
  /// The range starts as zeros.
  void add(DeviceAddress address, Bytes size);
  void remove(DeviceAddress address) { ranges_.erase(address); }

  /// Empty unless all of the bytes lie in one range.
  std::span<std::byte> find(DeviceAddress address, std::uint64_t size);
  /// False if the bytes are not in shared memory.
  bool write_for_host(DeviceAddress to, std::span<const std::byte> bytes);

  /// Of every range, by rising address.
  std::vector<HostWrites> host_writes() const;
  /// The ranges that a kernel's arguments point into.
  std::vector<DeviceAddress> ranges_passed(std::span<const std::byte> arguments) const;

 private:
  struct Range {
    std::unique_ptr<std::byte, void (*)(void*)> bytes;
    std::uint64_t size = 0;
    std::uint64_t digest = 0;
  };

  /// The end of `ranges_` if there is none.
  std::map<DeviceAddress, Range>::const_iterator range_at(DeviceAddress address) const;

  std::map<DeviceAddress, Range> ranges_;
};

}  // namespace gpuvp::bridge::replay
