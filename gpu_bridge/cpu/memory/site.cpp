#include "gpu_bridge/cpu/memory/site.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {

void Pattern::analyze(u32 size) {
  const auto step_in_groups = [&](s32 step) {
    for (unsigned lane = 1; lane < warp_size; ++lane) {
      if (lane % group != 0 && distances[lane] - distances[lane - 1] != step) return false;
    }
    return true;
  };
  shape = Shape::scattered;
  if (step_in_groups(static_cast<s32>(size))) shape = Shape::consecutive_in_groups;
  if (step_in_groups(0)) shape = Shape::same_in_groups;

  constexpr auto reach = static_cast<s32>(sector_size);
  Span span = {0, 0};
  lowest = highest = 0;
  span_count = 0;
  for (const unsigned lane : LanesOf{lanes}) {
    const s32 distance = distances[lane];
    if (distance < span.first - reach || distance > span.last + reach) {
      spans[span_count++] = span;
      span = {distance, distance};
    }
    span = {std::min(span.first, distance), std::max(span.last, distance)};
    lowest = std::min(lowest, distance);
    highest = std::max(highest, distance);
  }
  spans[span_count++] = span;
  passes = {};
}

/// A bank gives one word a pass, to as many lanes as want it. Wide accesses are aligned, so two of them share a bank
/// only if their first words do.
u8 Pattern::count_bank_passes(s32 offset) const {
  constexpr u32 banks = 32;
  const auto word_of = [&](unsigned lane) { return static_cast<u32>((offset + distances[lane]) >> 2); };
  std::array<LaneMask, banks> first_users{};
  std::array<u8, banks> words{};
  for (const unsigned lane : LanesOf{lanes}) {
    const u32 bank = word_of(lane) % banks;
    bool is_new = true;
    for (const unsigned earlier : LanesOf{first_users[bank]}) is_new = is_new && word_of(earlier) != word_of(lane);
    if (!is_new) continue;
    first_users[bank] |= lane_bit(lane);
    ++words[bank];
  }
  return std::ranges::max(words);
}

}  // namespace gpuvp::bridge::cpu
