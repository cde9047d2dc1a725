#pragma once

#include <cstddef>
#include <cstdint>

#include "base/units.h"

namespace gpuvp::bridge::cpu {

/// Zeros that cost host memory only where they are touched.
class ZeroedMemory {
 public:
  /// Throws a RequestError if the host refuses.
  explicit ZeroedMemory(Bytes size);
  ZeroedMemory(const ZeroedMemory&) = delete;
  ZeroedMemory& operator=(const ZeroedMemory&) = delete;
  ~ZeroedMemory();

  std::byte* data() const { return data_; }
  std::uint64_t size() const { return size_; }
  /// For bytes that are all about to be written. Large pages then cost no more memory, and fewer faults and TLB misses.
  std::byte* for_writing(std::uint64_t offset, std::uint64_t count);
  void fill(std::uint64_t offset, std::byte value, std::uint64_t count);

 private:
  std::uint64_t size_;
  std::byte* data_;
};

}  // namespace gpuvp::bridge::cpu
