#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/units.h"
#include "models/cache/cache_config.h"
#include "platform/os/scheduling/policy.h"

namespace gpuvp::platform {

struct CpuSpec {
  std::uint32_t cores = 4;                 ///< 1 to 64
  std::vector<Frequency> clocks{{2.5e9}};  ///< one for all cores, or one for each
  Time quantum = 4us;
  bool dmi = true;
  SchedulerOptions scheduler;
  std::optional<models::CacheConfig> caches;

  std::vector<Frequency> core_clocks() const { return clocks.size() == 1 ? std::vector(cores, clocks[0]) : clocks; }
};

}  // namespace gpuvp::platform
