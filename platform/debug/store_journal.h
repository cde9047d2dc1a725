#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstring>
#include <ranges>
#include <span>
#include <vector>

namespace gpuvp::platform {

/// Takes stores back, and makes them again. `undo` and `redo` must alternate.
class StoreJournal {
 public:
  /// Call it before `place` is written. An instruction stores at most a vector register at a time.
  void note(std::span<std::byte> place) {
    Store& store = stores_.emplace_back(Store{place});
    assert(place.size() <= store.other_content.size());
    std::memcpy(store.other_content.data(), place.data(), place.size());
  }

  void undo() { std::ranges::for_each(stores_ | std::views::reverse, &Store::swap); }
  void redo() { std::ranges::for_each(stores_, &Store::swap); }
  /// Moves the stores of `later` to the end of this journal.
  void append(StoreJournal& later) {
    stores_.insert(stores_.end(), later.stores_.begin(), later.stores_.end());
    later.clear();
  }
  void clear() { stores_.clear(); }

 private:
  struct Store {
    std::span<std::byte> place;
    std::array<std::byte, 16> other_content;

    void swap() { std::ranges::swap_ranges(place, other_content); }
  };

  std::vector<Store> stores_;
};

}  // namespace gpuvp::platform
