#pragma once

#include <bit>
#include <cstdint>

#include "base/units.h"

namespace gpuvp::models {

/// With a longer quantum, a thread could be done with a line before any other had been seen to want it.
inline constexpr Time longest_quantum_with_caches = 4us;

struct CacheLevel {
  static constexpr std::uint32_t most_ways = 64;

  Bytes size;  ///< a whole number of sets, each of `ways` lines
  std::uint32_t ways = 1;
  Time latency{};
};

/// Which set of a cache holds a line. Lines are numbered by physical address over line size.
class CacheSets {
 public:
  CacheSets(const CacheLevel& level, Bytes line)
      : count_(level.size.count / line.count / level.ways), is_power_of_two_(std::has_single_bit(count_)) {}

  std::uint64_t count() const { return count_; }
  std::uint64_t of(std::uint64_t line) const { return is_power_of_two_ ? line & (count_ - 1) : line % count_; }

 private:
  std::uint64_t count_;
  bool is_power_of_two_;
};

/// Private L1 data caches, one L2 and memory, on one snooping bus. Each latency is all that an access served from
/// there adds to its instruction's one cycle, when nothing is in its way.
struct CacheConfig {
  Bytes line{64};  ///< a power of two, at most a page
  CacheLevel l1{32_KiB, 8, 0ns};
  CacheLevel l2{1_MiB, 16, 10ns};
  Time transfer_latency = 30ns;  ///< to take a line from another core's L1
  Time memory_latency = 80ns;
  Bandwidth bus_bandwidth{64e9};
  Bandwidth memory_bandwidth{25e9};
};

}  // namespace gpuvp::models
