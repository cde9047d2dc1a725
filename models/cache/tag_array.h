#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "models/cache/cache_config.h"

namespace gpuvp::models {

enum class LineState : std::uint8_t { invalid, shared, exclusive, modified };

/// One place in a cache. Lines are numbered by physical address over line size.
struct CacheWay {
  static constexpr std::uint64_t no_line = UINT64_MAX;

  std::uint64_t line = no_line;  ///< an invalid way keeps it if another core took the line
  std::uint64_t last_use = 0;
  LineState state = LineState::invalid;
  bool contended = false;  ///< cores have lately fought over the line
};

/// The tags of a set-associative cache that replaces the least recently used line.
class TagArray {
 public:
  TagArray(const CacheLevel& level, Bytes line)
      : ways_per_set_(level.ways),
        sets_(level.size.count / line.count / level.ways),
        sets_are_power_of_two_(std::has_single_bit(sets_)),
        ways_(sets_ * ways_per_set_) {}

  /// The way with this tag, which may be invalid, or null.
  CacheWay* find(std::uint64_t line) {
    for (CacheWay& way : set_of(line)) {
      if (way.line == line) return &way;
    }
    return nullptr;
  }

  /// The way that a line which is not there would replace.
  CacheWay& victim(std::uint64_t line) { return *std::ranges::min_element(set_of(line), {}, &CacheWay::last_use); }

  void touch(CacheWay& way) { way.last_use = ++uses_; }
  std::span<CacheWay> ways() { return ways_; }

 private:
  std::span<CacheWay> set_of(std::uint64_t line) {
    const std::uint64_t set = sets_are_power_of_two_ ? line & (sets_ - 1) : line % sets_;
    return {&ways_[set * ways_per_set_], ways_per_set_};
  }

  std::uint64_t ways_per_set_;
  std::uint64_t sets_;
  bool sets_are_power_of_two_;
  std::vector<CacheWay> ways_;
  std::uint64_t uses_ = 0;
};

}  // namespace gpuvp::models
