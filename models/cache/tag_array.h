#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "models/cache/cache_config.h"

namespace gpuvp::models {

enum class LineState : std::uint8_t { invalid, shared, exclusive, modified };

/// One place in an L1.
struct CacheWay {
  static constexpr std::uint64_t no_line = UINT64_MAX;

  std::uint64_t line = no_line;  ///< an invalid way keeps it if another core took the line
  std::uint64_t last_use = 0;
  LineState state = LineState::invalid;
  bool contended = false;  ///< cores have lately fought over the line

  /// Whether an access would change nothing but the order of use, and concern no other core.
  bool is_plain_hit(bool write) const {
    return state >= (write ? LineState::modified : LineState::shared) && !contended;
  }
};

/// The tags of an L1. It replaces the least recently used line of a set, and its ways stay where they are.
class TagArray {
 public:
  TagArray(const CacheLevel& level, Bytes line)
      : ways_per_set_(level.ways), sets_(level, line), ways_(sets_.count() * ways_per_set_) {}

  /// The way with this tag, which may be invalid, or null.
  CacheWay* find(std::uint64_t line) {
#pragma GCC unroll 4
    for (CacheWay& way : set_of(line)) {
      if (way.line == line) return &way;
    }
    return nullptr;
  }

  /// The way that a line which is not there would replace.
  CacheWay& victim(std::uint64_t line) {
    // With the way's number in the low bits, this is a plain minimum, and has no branch for the host to mispredict.
    const std::span<CacheWay> set = set_of(line);
    std::uint64_t oldest = UINT64_MAX;
#pragma GCC unroll 4
    for (std::uint64_t way = 0; way < set.size(); ++way)
      oldest = std::min(oldest, set[way].last_use * CacheLevel::most_ways + way);
    return set[oldest % CacheLevel::most_ways];
  }

  void touch(CacheWay& way) { way.last_use = ++uses_; }
  std::uint64_t sets() const { return sets_.count(); }
  std::span<CacheWay> set_of(std::uint64_t line) { return {&ways_[sets_.of(line) * ways_per_set_], ways_per_set_}; }

 private:
  std::uint64_t ways_per_set_;
  CacheSets sets_;
  std::vector<CacheWay> ways_;
  std::uint64_t uses_ = 0;
};

}  // namespace gpuvp::models
