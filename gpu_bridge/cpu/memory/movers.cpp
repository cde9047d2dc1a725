#include "gpu_bridge/cpu/memory/movers.h"

#include <cstring>

#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/memory/groups.h"

namespace gpuvp::bridge::cpu {
namespace {

/// Moves one lane's elements between memory and its registers.
template <class T, unsigned count, Intent intent>
class Mover {
 public:
  static constexpr u32 size = count * sizeof(T);

  Mover(const Warp& warp, const Step& step) {
    for (unsigned element = 0; element < count; ++element) {
      rows_[element] = warp.lanes<WordFor<T>>(step.operands[(intent == Intent::read ? 0 : 2) + element]);
    }
  }

  void operator()(std::size_t lane, std::byte* place) const {
    for (unsigned element = 0; element < count; ++element) {
      T value;
      if constexpr (intent == Intent::read) {
        std::memcpy(&value, place + element * sizeof(T), sizeof value);
        rows_[element][lane] = value;
      } else {
        value = static_cast<T>(rows_[element][lane]);
        std::memcpy(place + element * sizeof(T), &value, sizeof value);
      }
    }
  }

  /// For lanes whose places in each group are `rise` bytes apart.
  template <std::size_t rise>
  void move_groups(const Groups& groups) const {
#pragma GCC unroll 4
    for (std::size_t group = 0; group < Groups::count; ++group) {
      // Unrolled, it would no longer be a loop that the compiler can make vector instructions of.
      GPUVP_INDEPENDENT_LANES
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < Groups::size; ++lane) {
        (*this)(group * Groups::size + lane, groups.places[group] + lane * rise);
      }
    }
  }

 private:
  std::array<WordFor<T>*, count> rows_;
};

template <class T, unsigned count, Intent intent>
[[gnu::noinline]] void move_lanes(Warp& warp, const Step& step) {
  const Mover<T, count, intent> mover(warp, step);
  for_each_stretch(warp, step, intent, [&](const Accesses& accesses) { accesses.for_each(mover); });
}

template <class T, unsigned count, Intent intent>
GPUVP_AVX2 void move_with_avx2(Warp& warp, const Step& step) {
  using Move = Mover<T, count, intent>;
  if (Groups groups; find_groups<Move::size>(warp, step, groups)) {
    if (groups.are_consecutive) return Move(warp, step).template move_groups<Move::size>(groups);
    if constexpr (intent == Intent::read) return Move(warp, step).template move_groups<0>(groups);
  }
  move_lanes<T, count, intent>(warp, step);
}

template <class T, unsigned count, Intent intent>
constexpr Handler handler_for() {
  // Vectors of narrow elements are too rare to be worth the time to compile them twice.
  if constexpr (count == 1 || (sizeof(T) >= 4 && count * sizeof(T) <= 16)) {
    return {move_lanes<T, count, intent>, move_with_avx2<T, count, intent>};
  } else {
    return {move_lanes<T, count, intent>};
  }
}

template <Intent intent>
Handler choose(u32 element_size, std::size_t count) {
  const auto by_count = [&]<class T>(T) {
    if (count == 1) return handler_for<T, 1, intent>();
    return count == 2 ? handler_for<T, 2, intent>() : handler_for<T, 4, intent>();
  };
  if (element_size >= 4) return element_size == 8 ? by_count(u64{}) : by_count(u32{});
  return element_size == 2 ? by_count(u16{}) : by_count(u8{});
}

}  // namespace

Handler loader(u32 element_size, std::size_t count) { return choose<Intent::read>(element_size, count); }
Handler storer(u32 element_size, std::size_t count) { return choose<Intent::write>(element_size, count); }

}  // namespace gpuvp::bridge::cpu
