#pragma once

#include <cstdint>
#include <optional>

#include "base/units.h"

namespace gpuvp::models {

/// Memory that contexts draw on: a whole GPU's, or a MIG instance's.
struct MemoryPool {
  Bytes size;
  Bytes used;
};

/// What one context holds of a pool. It gives all of it back when it is destroyed.
class MemoryAccount {
 public:
  /// The driver takes memory in these steps. Allocations of up to half of one share them.
  static constexpr Bytes granule = 2_MiB;

  MemoryAccount(MemoryPool& pool, std::optional<Bytes> limit);
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;
  ~MemoryAccount() { pool_.used -= held(); }

  /// Returns false, and takes nothing, if there is no room.
  bool allocate(Bytes size);
  void release(Bytes size);

  Bytes total() const { return limit_; }
  Bytes available() const;

 private:
  struct Allocated {
    std::uint64_t small = 0, large = 0;
  };

  static Allocated rounded(Bytes size);
  static Bytes footprint(Allocated allocated) { return {round_up(allocated.small, granule.count) + allocated.large}; }
  Bytes held() const { return footprint(allocated_); }
  void change_to(Allocated allocated);

  MemoryPool& pool_;
  Bytes limit_;
  Allocated allocated_;
};

}  // namespace gpuvp::models
