#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/units.h"

namespace gpuvp::models {

/// Bytes that start as zeros, and take host memory only where they are touched. They are a shared mapping of the
/// host's, so a core that holds a DMI pointer can map them a second time, at a program's virtual addresses.
class SparseStorage {
 public:
  explicit SparseStorage(Bytes size);
  SparseStorage(const SparseStorage&) = delete;
  SparseStorage& operator=(const SparseStorage&) = delete;
  ~SparseStorage();

  std::span<std::byte> bytes() const { return bytes_; }
  /// Turns whole pages back to zeros, and gives their memory back to the host.
  void discard(std::uint64_t offset, std::uint64_t size);

 private:
  std::span<std::byte> bytes_;
};

}  // namespace gpuvp::models
