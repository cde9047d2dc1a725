#pragma once

#include <immintrin.h>

#include <algorithm>
#include <utility>

#include "gpu_bridge/cpu/memory/access.h"

/// The quick way to memory, for AVX2 code alone. Mostly the eight lanes of each quarter of a warp want consecutive
/// elements, or all the same one, and then four addresses say it all.
namespace gpuvp::bridge::cpu {

struct Groups {
  static constexpr unsigned size = 8, count = warp_size / size;

  std::array<std::byte*, count> places;
  bool are_consecutive = false;  ///< or else the lanes of each group have one address
};

namespace detail {

/// Whether the index rises by `rise` from lane to lane within each group.
GPUVP_AVX2 inline bool rises_evenly(const u32* index, u32 rise) {
  const __m256i ramp = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(rise));
  __m256i deviation = _mm256_setzero_si256();
  for (unsigned first = 0; first < warp_size; first += Groups::size) {
    const __m256i group = _mm256_load_si256(reinterpret_cast<const __m256i*>(index + first));
    deviation |= _mm256_sub_epi32(group, _mm256_set1_epi32(index[first])) ^ ramp;
  }
  return _mm256_testz_si256(deviation, deviation) != 0;
}

GPUVP_AVX2 inline bool rises_evenly(const u64* index, u64 rise) {
  const __m256i rises = _mm256_set1_epi64x(rise);
  const __m256i low_ramp = _mm256_mul_epu32(_mm256_setr_epi64x(0, 1, 2, 3), rises);
  const __m256i high_ramp = _mm256_mul_epu32(_mm256_setr_epi64x(4, 5, 6, 7), rises);
  __m256i deviation = _mm256_setzero_si256();
  for (unsigned first = 0; first < warp_size; first += Groups::size) {
    const auto* halves = reinterpret_cast<const __m256i*>(index + first);
    const __m256i start = _mm256_set1_epi64x(index[first]);
    deviation |= (_mm256_sub_epi64(halves[0], start) ^ low_ramp) | (_mm256_sub_epi64(halves[1], start) ^ high_ramp);
  }
  return _mm256_testz_si256(deviation, deviation) != 0;
}

/// A warp runs alone here, so in a loop it strides through memory too widely for the host to foresee.
inline void prefetch_ahead(Site& site, u32 offset, const Groups& groups) {
  constexpr std::intptr_t strides_ahead = 4;
  const std::intptr_t ahead = strides_ahead * static_cast<s32>(offset - std::exchange(site.last_offset, offset));
  for (const unsigned group : {0, 2}) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(groups.places[group]) + ahead));
  }
}

template <IndexKind kind, u32 size>
GPUVP_AVX2 bool find_groups(const Warp& warp, const Step& step, Site& site, Groups& groups) {
  using Index = std::conditional_t<kind == IndexKind::double_word, u64, u32>;
  const Index* index = warp.lanes<Index>(step.index());
  const Index rise = index[1] - index[0];
  groups.are_consecutive = rise != 0;
  if ((rise != 0 && u64{rise} << step.index_shift != size) || !rises_evenly(index, rise)) return false;

  const u64 base = address_base(warp, step), span = groups.are_consecutive ? Groups::size * size : size;
  std::array<u64, Groups::count> offsets;
  u64 highest = 0, bits = 0;
  for (unsigned group = 0; group < Groups::count; ++group) {
    offsets[group] = address_of<kind>(warp, step, base, group * Groups::size) - site.start;
    highest = std::max(highest, offsets[group]);
    bits |= offsets[group];
  }
  if (highest >= site.plain_size || highest + span > site.plain_size || bits % size != 0) return false;
  for (unsigned group = 0; group < Groups::count; ++group) groups.places[group] = site.bytes + offsets[group];
  if (kind != IndexKind::wrapping_word) prefetch_ahead(site, static_cast<u32>(offsets[0]), groups);
  return true;
}

}  // namespace detail

/// False if the access, of `size` bytes for each lane, has to go by `for_each_stretch`.
template <u32 size>
GPUVP_AVX2 bool find_groups(Warp& warp, const Step& step, Groups& groups) {
  if (warp.active() != all_lanes || warp.is_observed()) return false;
  Site& site = warp.site(step);
  using enum IndexKind;
  if (step.index_kind == wrapping_word) return detail::find_groups<wrapping_word, size>(warp, step, site, groups);
  if (step.index_kind == signed_word) return detail::find_groups<signed_word, size>(warp, step, site, groups);
  if (step.index_kind == double_word) return detail::find_groups<double_word, size>(warp, step, site, groups);
  return detail::find_groups<unsigned_word, size>(warp, step, site, groups);
}

}  // namespace gpuvp::bridge::cpu
