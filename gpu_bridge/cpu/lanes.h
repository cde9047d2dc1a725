#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

// AVX2 code is compiled beside the portable code and chosen at run time. All that such a function calls is inlined
// into it, so no function that another file may share is ever compiled for AVX2.
#define GPUVP_AVX2 [[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]]

// Says of a loop over lanes that no lane reads what another writes.
#ifdef __clang__
#define GPUVP_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define GPUVP_INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

namespace gpuvp::bridge::cpu {

// PTX's names for its types.
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

inline constexpr unsigned warp_size = 32;

/// One bit for each thread of a warp.
using LaneMask = u32;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned first_lane(LaneMask lanes) { return std::countr_zero(lanes); }

/// One value for each thread of a warp.
template <class Word>
struct alignas(32) Lanes : std::array<Word, warp_size> {};

/// `lane_bit` as a table, which vectorises better than a shift.
template <class Word>
inline constexpr Lanes<Word> lane_bits = [] {
  Lanes<Word> bits{};
  for (unsigned lane = 0; lane < warp_size; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

/// All ones if `lane` is among `lanes`, else zero.
template <class Word>
constexpr Word lane_filter(LaneMask lanes, unsigned lane) {
  return (lanes & lane_bits<Word>[lane]) != 0 ? ~Word{0} : 0;
}

/// `chosen` where `filter` has ones, and `other` elsewhere.
template <class Word>
constexpr Word blend(Word filter, Word chosen, Word other) {
  return (chosen & filter) | (other & ~filter);
}

/// The lanes for which `test(lane)` holds. It is quickest if `Word` is as wide as what the test compares.
template <class Word = u32, class Test>
LaneMask lanes_where(Test test) {
  Word lanes = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) lanes |= lane_bits<Word>[lane] & -static_cast<Word>(test(lane));
  return static_cast<LaneMask>(lanes);
}

/// The same, for AVX2 code alone.
template <class Word, class Test>
GPUVP_AVX2 LaneMask lanes_where_with_avx2(Test test) {
  using Floats [[gnu::vector_size(32)]] = float;
  using Doubles [[gnu::vector_size(32)]] = double;
  constexpr unsigned width = sizeof(Floats) / sizeof(Word);
  Lanes<Word> answers;
  for (unsigned lane = 0; lane < warp_size; ++lane) answers[lane] = -static_cast<Word>(test(lane));
  LaneMask lanes = 0;
  for (unsigned first = 0; first < warp_size; first += width) {
    std::conditional_t<sizeof(Word) == 8, Doubles, Floats> part;
    __builtin_memcpy(&part, &answers[first], sizeof part);
    if constexpr (sizeof(Word) == 8) {
      lanes |= static_cast<LaneMask>(__builtin_ia32_movmskpd256(part)) << first;
    } else {
      lanes |= static_cast<LaneMask>(__builtin_ia32_movmskps256(part)) << first;
    }
  }
  return lanes;
}

/// Sets `out[lane] = value_of(lane)` for `lanes`, in loops that vectorise. It calls `value_of` for all lanes.
template <class Word, class ValueOf>
void set_lanes(Word* out, LaneMask lanes, ValueOf value_of) {
  if (lanes == all_lanes) [[likely]] {
    GPUVP_INDEPENDENT_LANES
    for (unsigned lane = 0; lane < warp_size; ++lane) out[lane] = value_of(lane);
  } else {
    GPUVP_INDEPENDENT_LANES
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      out[lane] = blend<Word>(lane_filter<Word>(lanes, lane), value_of(lane), out[lane]);
    }
  }
}

/// The numbers of a mask's lanes, rising: `for (unsigned lane : LanesOf{mask})`.
struct LanesOf {
  LaneMask rest;

  LanesOf begin() const { return *this; }
  static LanesOf end() { return {0}; }
  bool operator==(const LanesOf&) const = default;
  unsigned operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
};

}  // namespace gpuvp::bridge::cpu
