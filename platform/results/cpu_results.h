#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "models/cache/cache_counters.h"

namespace gpuvp::platform {

struct CoreResult {
  Frequency clock;
  Time busy{};
  std::uint64_t switches = 0;
  std::uint64_t instructions = 0;
  std::optional<models::CacheCounters> caches;
  std::uint32_t node = 0;
};

/// A cache line that a program's threads have fought over.
struct ContendedLine {
  std::string name;  ///< of the variables in it that they used, or else of the kind of memory
  std::uint64_t address = 0;
  std::uint64_t transfers = 0;
  std::uint64_t false_transfers = 0;  ///< those that brought a core nothing that it used
  Time stalled{};
  std::vector<std::uint32_t> cores;
  std::vector<std::string> functions;  ///< that used it, the busiest first

  bool is_false_sharing() const { return 2 * false_transfers > transfers; }
};

}  // namespace gpuvp::platform
