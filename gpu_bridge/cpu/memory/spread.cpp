#include "gpu_bridge/cpu/memory/spread.h"

#include <immintrin.h>

#include <limits>

#include "gpu_bridge/cpu/warp.h"

namespace gpuvp::bridge::cpu {
namespace {

/// For fewer active lanes, finding each one's place is quicker than a survey.
constexpr int fewest_lanes = 3;
constexpr unsigned groups = warp_size / Spread::group;

/// Eight lanes' words.
using Words [[gnu::vector_size(32)]] = s32;
/// Each lane's index less that of lane 0.
struct Distances {
  Words of_group[groups];
};

GPUVP_AVX2 bool is_zero(Words words) { return _mm256_testz_si256(__m256i(words), __m256i(words)) != 0; }
GPUVP_AVX2 Words minus(Words a, Words b) { return Words(_mm256_sub_epi32(__m256i(a), __m256i(b))); }

GPUVP_AVX2 bool find_distances(const u32* index, Distances& distances) {
  const auto first = Words(_mm256_set1_epi32(static_cast<s32>(index[0])));
  for (unsigned group = 0; group < groups; ++group) {
    const auto* own = reinterpret_cast<const __m256i*>(index) + group;
    distances.of_group[group] = minus(Words(*own), first);
  }
  return true;
}

/// False if one does not fit a word.
GPUVP_AVX2 bool find_distances(const u64* index, Distances& distances) {
  const __m256i first = _mm256_set1_epi64x(static_cast<s64>(index[0]));
  Words excess = {};
  for (std::size_t group = 0; group < groups; ++group) {
    const auto* own = reinterpret_cast<const __m256i*>(index) + 2 * group;
    const auto early = __m256(_mm256_sub_epi64(own[0], first)), late = __m256(_mm256_sub_epi64(own[1], first));
    const auto lows = Words(_mm256_shuffle_ps(early, late, 0x88)), highs = Words(_mm256_shuffle_ps(early, late, 0xDD));
    excess |= highs ^ (lows >> 31);
    distances.of_group[group] = Words(_mm256_permute4x64_epi64(__m256i(lows), 0xD8));
  }
  return is_zero(excess);
}

template <bool wants_highest>
GPUVP_AVX2 Words extremes(Words a, Words b) {
  return Words(wants_highest ? _mm256_max_epi32(__m256i(a), __m256i(b)) : _mm256_min_epi32(__m256i(a), __m256i(b)));
}

template <bool wants_highest>
GPUVP_AVX2 s32 extreme(const Distances& distances) {
  Words all = distances.of_group[0];
  for (const Words& words : distances.of_group) all = extremes<wants_highest>(all, words);
  all = extremes<wants_highest>(all, Words(_mm256_permute4x64_epi64(__m256i(all), 0x4E)));
  all = extremes<wants_highest>(all, Words(_mm256_shuffle_epi32(__m256i(all), 0x4E)));
  return extremes<wants_highest>(all, Words(_mm256_shuffle_epi32(__m256i(all), 0xB1)))[0];
}

/// Sets the offsets, and tells their shape.
GPUVP_AVX2 Spread::Shape place_lanes(const Distances& distances, s32 lowest, u32 shift, s32 size, Spread& spread) {
  const Words ramp = Words{0, 1, 2, 3, 4, 5, 6, 7} * size;
  Words bits = {}, unlike = {}, off_ramp = {};
  for (unsigned group = 0; group < groups; ++group) {
    const Words offsets = (distances.of_group[group] - lowest) << shift;
    _mm256_store_si256(reinterpret_cast<__m256i*>(spread.offsets.data()) + group, __m256i(offsets));
    const Words within = offsets - Words(_mm256_broadcastd_epi32(_mm256_castsi256_si128(__m256i(offsets))));
    bits |= offsets;
    unlike |= within;
    off_ramp |= within ^ ramp;
  }
  if (!is_zero(bits & (size - 1))) return Spread::Shape::unknown;
  if (is_zero(off_ramp)) return Spread::Shape::consecutive_in_groups;
  return is_zero(unlike) ? Spread::Shape::same_in_groups : Spread::Shape::scattered;
}

/// `Index` is the type that extends an index to 64 bits.
template <class Index, bool wraps>
GPUVP_AVX2 void survey(Warp& warp, const Step& step) {
  const auto* index = warp.lanes<std::make_unsigned_t<Index>>(step.operands[1]);
  Spread& spread = *warp.lanes<Spread>(step.operands[0]);
  spread.shape = Spread::Shape::unknown;
  Distances distances;
  if (std::popcount(warp.active()) < fewest_lanes || !find_distances(index, distances)) return;

  const u32 shift = step.index_shift;
  const auto size = static_cast<s32>(step.immediate), rise = size >> shift;
  Words off_ramp = {};
  for (s32 group = 0; group < s32{groups}; ++group) {
    off_ramp |= distances.of_group[group] ^ (Words{0, 1, 2, 3, 4, 5, 6, 7} + 8 * group) * rise;
  }
  const bool is_consecutive = rise != 0 && is_zero(off_ramp);
  const s64 lowest = is_consecutive ? 0 : extreme<false>(distances);
  const s64 highest = is_consecutive ? s64{warp_size - 1} * rise : extreme<true>(distances);

  const auto first = static_cast<s64>(static_cast<Index>(index[0]));
  if constexpr (sizeof(Index) == 4 && !wraps) {
    // An index that has overflowed only looks near.
    if (first + lowest < std::numeric_limits<Index>::min() || first + highest > std::numeric_limits<Index>::max())
      return;
  }
  const u64 extent = (static_cast<u64>(highest - lowest) << shift) + size;
  if (extent > Site::largest_size) return;
  spread.extent = static_cast<u32>(extent);
  spread.lowest = (static_cast<u64>(first) + lowest) << shift;
  spread.shape = is_consecutive ? Spread::Shape::consecutive
                                : place_lanes(distances, static_cast<s32>(lowest), shift, size, spread);
}

}  // namespace

Execute surveyor(IndexKind kind) {
  constexpr std::array<Execute, 4> surveyors = {survey<u32, true>, survey<s32, false>, survey<u32, false>,
                                                survey<u64, false>};
  return surveyors[static_cast<u8>(kind)];
}

}  // namespace gpuvp::bridge::cpu
