#include "gpu_bridge/cpu/memory/movers.h"

#include <cstring>
#include <utility>

#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/memory/access.h"
#include "gpu_bridge/cpu/memory/spread.h"

namespace gpuvp::bridge::cpu {
namespace {

/// Moves one lane's elements between memory and its registers.
template <class T, unsigned count, Intent intent>
class Mover {
 public:
  Mover(const Warp& warp, const Step& step) {
    for (unsigned element = 0; element < count; ++element) {
      rows_[element] = warp.lanes<WordFor<T>>(step.operands[(intent == Intent::read ? 0 : 3) + element]);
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

  /// For `lanes` lanes from `first` on, whose places are `rise` bytes apart.
  template <std::size_t lanes, std::size_t rise>
  void move_run(std::size_t first, std::byte* place) const {
    // Unrolled further, it would no longer be a loop that the compiler can make vector instructions of.
    GPUVP_INDEPENDENT_LANES
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) (*this)(first + lane, place + lane * rise);
  }

  template <std::size_t rise>
  void move_groups(std::byte* bytes, const Spread& spread) const {
#pragma GCC unroll 4
    for (std::size_t first = 0; first < warp_size; first += Spread::group) {
      move_run<Spread::group, rise>(first, bytes + spread.offsets[first]);
    }
  }

  /// For some of a warp's consecutive words in shared memory, where nobody else sees the rest being touched.
  void blend_words(std::byte* bytes, LaneMask lanes) const {
    using AnyWord [[gnu::may_alias]] = u32;
    auto* words = reinterpret_cast<AnyWord*>(bytes);
    GPUVP_INDEPENDENT_LANES
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const u32 filter = lane_filter<u32>(lanes, lane);
      if constexpr (intent == Intent::read) {
        rows_[0][lane] = blend<u32>(filter, words[lane], rows_[0][lane]);
      } else {
        words[lane] = blend<u32>(filter, rows_[0][lane], words[lane]);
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

/// A warp runs alone here, so in a loop it strides through memory too widely for the host to foresee.
template <u32 size>
void prefetch_ahead(Site& site, u32 offset, u32 extent) {
  constexpr std::intptr_t strides_ahead = 4, host_line = 64;
  const std::intptr_t stride = static_cast<s32>(offset - std::exchange(site.last_offset, offset));
  const std::intptr_t ahead = reinterpret_cast<std::intptr_t>(site.bytes + offset) + strides_ahead * stride;
  for (std::intptr_t part = 0; part < std::intptr_t{size} * warp_size - host_line; part += host_line) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + part));
  }
  __builtin_prefetch(reinterpret_cast<const void*>(ahead + extent - 1));
}

template <class T, unsigned count, Intent intent>
GPUVP_AVX2 void move_by_spread(Warp& warp, const Step& step) {
  using Shape = Spread::Shape;
  constexpr u32 size = count * sizeof(T);
  const Spread& spread = *warp.lanes<Spread>(step.spread());
  Site& site = warp.site(step);
  const u64 address = address_base(warp, step) + spread.lowest;
  const u64 offset = (step.index_kind == IndexKind::wrapping_word ? static_cast<u32>(address) : address) - site.start;
  if (spread.shape == Shape::unknown || offset >= site.plain_size || offset + spread.extent > site.plain_size ||
      offset % size != 0 || warp.is_observed()) [[unlikely]] {
    return move_lanes<T, count, intent>(warp, step);
  }
  if (site.mapping != nullptr) prefetch_ahead<size>(site, static_cast<u32>(offset), spread.extent);

  const Mover<T, count, intent> mover(warp, step);
  std::byte* const bytes = site.bytes + offset;
  if (const LaneMask lanes = warp.active(); lanes != all_lanes) {
    const bool is_consecutive = spread.shape == Shape::consecutive;
    if constexpr (size == 4 && count == 1) {
      if (is_consecutive && site.space == ptx::Space::shared) return mover.blend_words(bytes, lanes);
    }
    for (const unsigned lane : LanesOf{lanes})
      mover(lane, bytes + (is_consecutive ? lane * size : spread.offsets[lane]));
  } else if (spread.shape == Shape::consecutive) {
    mover.template move_run<warp_size, size>(0, bytes);
  } else if (spread.shape == Shape::consecutive_in_groups) {
    mover.template move_groups<size>(bytes, spread);
  } else if (intent == Intent::read && spread.shape == Shape::same_in_groups) {
    mover.template move_groups<0>(bytes, spread);
  } else {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < warp_size; ++lane) mover(lane, bytes + spread.offsets[lane]);
  }
}

template <class T, unsigned count, Intent intent>
constexpr Handler handler_for() {
  return {move_lanes<T, count, intent>, move_by_spread<T, count, intent>};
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
