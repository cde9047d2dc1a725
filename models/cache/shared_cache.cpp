#include "models/cache/shared_cache.h"

#include <algorithm>
#include <utility>

namespace gpuvp::models {

SharedCache::SharedCache(const CacheLevel& level, Bytes line)
    : ways_(level.ways), sets_(level, line), tags_(sets_.count() * ways_, empty) {}

SharedCache::Outcome SharedCache::use(std::uint64_t line, bool write) {
  const std::span<Tag> set = set_of(line);
  // Each tag moves back one place, until the line's old place is reached or the last tag drops out.
  Tag moving = line << 1 | (write ? dirty : 0);
#pragma GCC unroll 4
  for (Tag& tag : set) {
    std::swap(tag, moving);
    if (moving >> 1 != line) continue;
    set.front() |= moving & dirty;
    return {.hit = true};
  }
  return {.evicted_dirty = (moving & dirty) != 0};
}

void SharedCache::flush(std::uint64_t first, std::uint64_t last, bool drop) {
  const auto is_named = [&](Tag tag) { return first <= tag >> 1 && tag >> 1 <= last; };
  for (std::uint64_t line = first; line <= last && line - first < sets_.count(); ++line) {
    const std::span<Tag> set = set_of(line);
    if (drop) std::ranges::fill(std::ranges::remove_if(set, is_named), empty);
    for (Tag& tag : set) {
      if (is_named(tag)) tag &= ~dirty;
    }
  }
}

}  // namespace gpuvp::models
