#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/cpu/address_space.h"
#include "platform/os/physical_memory.h"

namespace gpuvp::platform {

/// A process's mappings, and the operating system's way into them. Ranges to map are whole pages.
/// Failures throw ErrnoError.
class ProcessMemory {
 public:
  explicit ProcessMemory(PhysicalMemory& physical) : physical_(physical) {}

  /// Shared, because a core may still be in it when the process ends.
  const std::shared_ptr<models::AddressSpace>& space() const { return space_; }
  const models::PageTable& pages() const { return space_->pages(); }

  /// Puts zeros in place of whatever the range held.
  void map(std::uint64_t address, std::uint64_t size, models::Permissions permissions);
  void map_device(std::uint64_t address, std::uint64_t size, std::uint64_t bus_address,
                  models::Permissions permissions);
  void unmap(std::uint64_t address, std::uint64_t size);
  void protect(std::uint64_t address, std::uint64_t size, models::Permissions permissions);
  void move(std::uint64_t address, std::uint64_t size, std::uint64_t destination);
  /// Read-only pages hold a file's bytes, which Linux would read again.
  void zero_writable(std::uint64_t address, std::uint64_t size);
  /// Where mmap can put `size` bytes.
  std::uint64_t find_room(std::uint64_t size) const;
  /// Frees everything, the translated code too.
  void release();

  void start_heap(std::uint64_t address) { heap_start_ = heap_end_ = address; }
  /// As brk does, returns the end that the heap has afterwards.
  std::uint64_t set_heap_end(std::uint64_t wanted);

  /// The part of memory, not of a device, that starts at `address`, if the process may use it so.
  std::optional<models::Region> usable(std::uint64_t address, std::uint64_t size, models::Access access) const;
  /// The bytes of a range, in as many pieces as physical memory has them.
  std::vector<std::span<std::byte>> pieces(std::uint64_t address, std::uint64_t size, models::Access access) const;

  void read(std::uint64_t address, std::span<std::byte> bytes) const;
  void write(std::uint64_t address, std::span<const std::byte> bytes);
  std::string read_string(std::uint64_t address) const;

  template <class Value>
  Value get(std::uint64_t address) const {
    Value value;
    read(address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  template <class Value>
  void put(std::uint64_t address, const Value& value) {
    write(address, std::as_bytes(std::span(&value, 1)));
  }

 private:
  void require_mapped(std::uint64_t address, std::uint64_t size) const;

  PhysicalMemory& physical_;
  std::shared_ptr<models::AddressSpace> space_ = std::make_shared<models::AddressSpace>();
  std::uint64_t heap_start_ = 0;
  std::uint64_t heap_end_ = 0;
};

}  // namespace gpuvp::platform
