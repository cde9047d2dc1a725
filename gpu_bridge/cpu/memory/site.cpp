#include "gpu_bridge/cpu/memory/site.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {

void Pattern::find_spans() {
  constexpr auto reach = static_cast<s32>(sector_size);
  Span span = {0, 0};
  unsigned count = 0;
  for (const unsigned lane : LanesOf{lanes}) {
    const s32 distance = distances[lane];
    if (distance < span.first - reach || distance > span.last + reach) {
      spans[count++] = span;
      span = {distance, distance};
    }
    span = {std::min(span.first, distance), std::max(span.last, distance)};
  }
  spans[count] = span;
  span_count = static_cast<u8>(count + 1);
}

/// A bank gives one word a pass, to as many lanes as want it. Wide accesses are aligned, so two of them share a bank
/// only if their first words do.
u8 Pattern::count_bank_passes(s32 offset) const {
  constexpr u32 banks = 32, table_size = 1 << 14;
  const auto word_of = [&](unsigned lane) { return static_cast<u32>((offset + distances[lane]) >> 2); };
  // Of the lanes that want a word, the last stands for all. Only entries that were written are read.
  std::array<u8, table_size> last_user;
  for (unsigned lane = 0; lane < warp_size; ++lane) last_user[word_of(lane) % table_size] = static_cast<u8>(lane);
  std::array<u8, banks> words{};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const u32 word = word_of(lane), user = last_user[word % table_size];
    words[word % banks] += (user == lane) | (word_of(user) != word);
  }
  u8 most = 0;
  for (const u8 count : words) most = std::max(most, count);
  return most;
}

}  // namespace gpuvp::bridge::cpu
