#pragma once

#include <cstdint>

#include "base/units.h"

namespace gpuvp::models {

/// What one core has asked of the caches. An access that spans two lines counts twice.
struct CacheCounters {
  std::uint64_t loads = 0;
  std::uint64_t stores = 0;
  std::uint64_t l1_misses = 0;         ///< accesses that needed the bus, also to write to a shared line
  std::uint64_t l2_misses = 0;         ///< those of them that went to memory
  std::uint64_t coherence_misses = 0;  ///< those of them that another core caused
  std::uint64_t invalidations = 0;     ///< lines lost to a write by another core or a device
  std::uint64_t write_backs = 0;       ///< modified lines that its L1 gave to the L2
  Time stalled{};
  Time bus_wait{};     ///< the part of `stalled` spent queueing for the bus, or for a line on its way between cores
  Time memory_wait{};  ///< the part spent queueing for memory
};

}  // namespace gpuvp::models
