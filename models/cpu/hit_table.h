#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/cache/tag_array.h"

namespace gpuvp::models {

/// The lines that a core has lately found in its L1, by virtual address. With it, the engine completes most loads and
/// stores in a few host instructions. An entry counts only while its way is unchanged, so the caches need not know it.
class HitTable {
 public:
  HitTable(TagArray& l1, unsigned line_bits) : l1_(l1), line_bits_(line_bits), line_size_(1U << line_bits) { clear(); }

  /// Makes the access in the tags and returns its bytes, if it is a plain hit in a line that is here.
  std::byte* hit(bool write, std::uint64_t address, std::size_t size) {
    const Entry& entry = entries_[slot_of(address)];
    const std::uint64_t offset = address - entry.start;
    if (offset > line_size_ - size || (write && !entry.writable)) return nullptr;
    CacheWay& way = *entry.way;
    if (way.line != entry.line || !way.is_plain_hit(write)) return nullptr;
    ++(write ? stores : loads);
    l1_.touch(way);
    return entry.bytes + offset;
  }

  /// `bytes` are those at `address`, which may be read.
  void remember(std::uint64_t address, CacheWay& way, std::byte* bytes, bool writable) {
    const std::uint64_t offset = address & (line_size_ - 1);
    entries_[slot_of(address)] = {address - offset, way.line, &way, bytes - offset, writable};
  }

  void clear() { entries_.fill({.line = CacheWay::no_line, .way = &empty_way_}); }

  // Hits that the owner has yet to take into its accounts.
  std::uint64_t loads = 0;
  std::uint64_t stores = 0;

 private:
  static constexpr std::size_t slots = 4096;

  struct Entry {
    std::uint64_t start = 0;
    std::uint64_t line = 0;
    CacheWay* way = nullptr;
    std::byte* bytes = nullptr;
    bool writable = false;
  };

  /// Neighbours get different slots, and so do arrays that lie a power of two apart.
  std::size_t slot_of(std::uint64_t address) const {
    const std::uint64_t number = address >> line_bits_;
    return (number ^ number / slots) % slots;
  }

  TagArray& l1_;
  const unsigned line_bits_;
  const std::uint64_t line_size_;
  CacheWay empty_way_;
  std::array<Entry, slots> entries_;
};

}  // namespace gpuvp::models
