#pragma once

#include <cstdint>
#include <vector>

#include "models/cache/cache_config.h"
#include "models/cache/cache_counters.h"
#include "models/cache/shared_cache.h"
#include "models/cache/tag_array.h"

namespace gpuvp::models {

/// The MESI protocol over private L1s and a shared L2. It holds tags and states, and knows of neither data nor time.
/// The L1s snoop each other, so the L2 need not include them: it gets what comes from memory and what they write back.
class CoherentTags {
 public:
  enum class Source : std::uint8_t { l1, l2, other_core, memory };

  struct Outcome {
    CacheWay& way;  ///< that holds the line now
    Source source = Source::l1;
    bool coherence_miss = false;     ///< a miss that another core caused
    bool evicted_to_l2 = false;      ///< a modified line made room in the L1
    unsigned evicted_to_memory = 0;  ///< modified lines that made room in the L2
  };

  /// For 1 to 64 cores.
  CoherentTags(const CacheConfig& config, unsigned cores);

  Outcome access(unsigned core, std::uint64_t line, bool write);
  /// A device's read cleans the lines from `first` to `last`, and its write takes them out of every cache.
  void device_access(std::uint64_t first, std::uint64_t last, bool write);

  TagArray& l1(unsigned core) { return cores_[core].l1; }
  CacheCounters& counters(unsigned core) { return cores_[core].counters; }

 private:
  struct Core {
    TagArray l1;
    CacheCounters counters;
  };

  /// What the other cores answered to a miss.
  struct Snoop {
    bool any_copy = false;
    bool modified_copy = false;
  };

  Outcome miss(unsigned core, CacheWay* stale_way, std::uint64_t line, bool write);
  Snoop snoop(unsigned requester, std::uint64_t line, bool write, Outcome& outcome);
  void write_back(Core& core, std::uint64_t line, Outcome& outcome);
  bool use_l2(std::uint64_t line, bool write, Outcome& outcome);

  std::vector<Core> cores_;
  std::uint64_t used_cores_ = 0;  // a bit for each that has had a miss; the others need no snooping
  SharedCache l2_;
};

}  // namespace gpuvp::models
