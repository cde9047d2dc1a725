#pragma once

#include <cstdint>
#include <vector>

#include "base/units.h"

namespace gpuvp::bridge::cpu {

/// Which bytes of a mapping have been written. Long ranges cost next to nothing, scattered bytes a bit each.
class WrittenBytes {
 public:
  explicit WrittenBytes(Bytes size) : size_(size.count) {}

  void add(std::uint64_t offset, std::uint64_t count);
  void add_all();
  bool has_all() const { return has_all_; }
  /// The range may reach beyond the end.
  bool has_any(std::uint64_t offset, std::uint64_t count) const;

 private:
  struct Chunk {
    bool is_full = false;
    std::vector<bool> bytes;  ///< empty if all or none are written
  };

  std::uint64_t size_;
  bool has_all_ = false;
  std::vector<Chunk> chunks_;  ///< as far as anything is written
};

}  // namespace gpuvp::bridge::cpu
