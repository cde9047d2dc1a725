#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "models/memory/sparse_storage.h"

namespace gpuvp::platform {

/// Hands out the node's memory, which starts at bus address 0, in runs of whole zeroed pages.
class PhysicalMemory {
 public:
  explicit PhysicalMemory(models::SparseStorage& storage);

  std::optional<std::uint64_t> allocate(std::uint64_t size);
  /// Any whole pages of an allocation may be freed.
  void free(std::uint64_t address, std::uint64_t size);
  void zero(std::uint64_t address, std::uint64_t size) { storage_.discard(address, size); }

  /// The operating system's own way to memory. It takes no simulated time.
  std::span<std::byte> bytes(std::uint64_t address, std::uint64_t size) const {
    return storage_.bytes().subspan(address, size);
  }
  std::uint64_t word_at(std::uint64_t address) const;

 private:
  models::SparseStorage& storage_;
  std::map<std::uint64_t, std::uint64_t> free_runs_;  // from start to end
};

}  // namespace gpuvp::platform
