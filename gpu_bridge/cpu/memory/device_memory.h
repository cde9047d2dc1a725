#pragma once

#include <map>
#include <string>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cpu/checks/written_bytes.h"
#include "gpu_bridge/cpu/memory/zeroed_memory.h"

namespace gpuvp::bridge::cpu {

struct Mapping {
  Mapping(DeviceAddress address, Bytes size) : start(address), memory(size), written(size) {}
  DeviceAddress end() const { return start + memory.size(); }

  DeviceAddress start;
  ZeroedMemory memory;
  WrittenBytes written;
  std::string variable;  ///< its name, if it is one
  bool is_constant = false;
};

/// "a 4 MiB allocation", or "the 12 B of table".
std::string name_of(const Mapping& mapping);

/// Global and constant memory. Kernels' threads may look things up in it at the same time.
class DeviceMemory {
 public:
  /// What malloc() in a kernel hands out lies here, where no caller can map anything.
  static constexpr DeviceAddress heap_start = 0x7E04'0000'0000;
  /// The most that a launch's KernelLimits::heap can open up.
  static constexpr Bytes heap_size = 1_GiB;
  /// Where the blocks of a cooperative launch meet.
  static constexpr DeviceAddress workspace_start = 0x7E05'0000'0000;
  static constexpr Bytes workspace_size = {8};

  DeviceMemory();

  // These throw a RequestError for a range that is not as Backend requires.
  Mapping& map(DeviceAddress address, Bytes size);
  void unmap(DeviceAddress address);
  const std::byte* for_reading(DeviceAddress address, Bytes size);
  std::byte* for_writing(DeviceAddress address, Bytes size);
  void copy(DeviceAddress to, DeviceAddress from, Bytes size);
  void fill(DeviceAddress address, std::byte value, Bytes size);

  /// For a launch that does not note what it writes. All memory counts as written from then on.
  void stop_noting_writes();

  /// The mapping that holds the whole range, or null.
  Mapping* find(DeviceAddress address, std::uint64_t size);
  /// Where a range that no mapping holds lies: "just past a 4 MiB allocation".
  std::string describe_stray(DeviceAddress address) const;

  /// Null if the heap's first `limit` bytes have no room.
  DeviceAddress allocate_in_heap(std::uint64_t size, Bytes limit);
  /// False if `address` is not an allocation's.
  bool free_in_heap(DeviceAddress address);

 private:
  Mapping& holder_of(DeviceAddress address, Bytes size);

  std::map<DeviceAddress, Mapping> mappings_;
  bool notes_writes_ = true;
  // Sizes by address.
  std::map<DeviceAddress, std::uint64_t> heap_used_, heap_free_;
};

}  // namespace gpuvp::bridge::cpu
