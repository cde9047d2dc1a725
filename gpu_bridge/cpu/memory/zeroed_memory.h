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
  void fill(std::uint64_t offset, std::byte value, std::uint64_t count);

 private:
  std::uint64_t size_;
  std::byte* data_;
};

}  // namespace gpuvp::bridge::cpu
