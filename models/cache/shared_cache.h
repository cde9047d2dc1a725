#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/cache/cache_config.h"

namespace gpuvp::models {

/// The tags of the L2. A line in it is clean or dirty, and each set is kept in order of use, the latest first.
class SharedCache {
 public:
  struct Outcome {
    bool hit = false;
    bool evicted_dirty = false;
  };

  SharedCache(const CacheLevel& level, Bytes line);

  /// The cache has the line afterwards.
  Outcome use(std::uint64_t line, bool write);
  /// Makes the lines from `first` to `last` clean, and with `drop` takes them out.
  void flush(std::uint64_t first, std::uint64_t last, bool drop);

 private:
  /// A line's number, and in the lowest bit whether it is dirty.
  using Tag = std::uint64_t;
  static constexpr Tag dirty = 1;
  static constexpr Tag empty = UINT64_MAX - dirty;

  std::span<Tag> set_of(std::uint64_t line) { return {&tags_[sets_.of(line) * ways_], ways_}; }

  std::uint64_t ways_;
  CacheSets sets_;
  std::vector<Tag> tags_;
};

}  // namespace gpuvp::models
