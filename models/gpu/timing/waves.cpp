#include "models/gpu/timing/waves.h"

#include <algorithm>
#include <cassert>

#include "base/scaled_time.h"

namespace gpuvp::models {
namespace {

// Blocks do not really end together, and other kernels get in where the first of the last wave leave. One block in
// five ends early, by a share of the block time that grows as the waves drift apart. Long blocks are persistent ones,
// which work through tiles and differ by one tile at most.
constexpr std::uint64_t one_early_in = 5;
constexpr double first_wave_spread = 0.15;
constexpr double spread_per_wave = 0.02;
constexpr double widest_spread = 0.9;
constexpr Time longest_spread = 70us;
constexpr Time shortest_spread = 500ns;  // less is not worth an event

}  // namespace

Waves::Waves(std::uint64_t blocks, std::uint64_t blocks_per_wave, Time duration) : unplaced_(blocks) {
  duration = std::max(duration, Time{1});
  auto waves = static_cast<std::int64_t>(std::min<std::uint64_t>((blocks - 1) / blocks_per_wave + 1, INT64_MAX));
  if (waves > duration.count()) {
    waves = duration.count();
    unplaced_ = static_cast<std::uint64_t>(waves) * blocks_per_wave;
  }
  block_time_ = duration / waves;
  progress_ = -(duration % waves);  // the first wave takes what the division leaves, so that the sum is exact

  const double spread = std::min(widest_spread, first_wave_spread + spread_per_wave * static_cast<double>(waves - 1));
  spread_ = std::min(scaled(block_time_, spread), longest_spread);
}

void Waves::start_group(std::uint64_t blocks, Time start) {
  assert(blocks > 0 && blocks <= unplaced_);
  const Time end = later_by(start, block_time_);
  if (group_count_ > 0 && (group_count_ == most_groups || groups_[group_count_ - 1].end == end)) {
    // They join the youngest group, whose end moves to their common mean.
    Group& last = groups_[group_count_ - 1];
    last.blocks += blocks;
    const double share = static_cast<double>(blocks) / static_cast<double>(last.blocks);
    last.end += scaled(end - last.end, share);
  } else {
    groups_[group_count_++] = {blocks, end};
  }
  unplaced_ -= blocks;
  running_ += blocks;
  if (unplaced_ == 0) spread_last_wave();
}

void Waves::spread_last_wave() {
  Group& last = groups_[group_count_ - 1];
  const Group early{last.blocks / one_early_in, last.end - spread_};
  if (early.blocks == 0 || spread_ < shortest_spread || early.end <= progress_) return;
  last.blocks -= early.blocks;
  std::size_t place = group_count_++;
  for (; place > 0 && groups_[place - 1].end > early.end; --place) groups_[place] = groups_[place - 1];
  groups_[place] = early;
}

Time Waves::until_change() const {
  assert(running_ > 0);
  if (!refilling_ || unplaced_ == 0) return groups_[0].end - progress_;
  const std::uint64_t whole_waves = (unplaced_ - 1) / running_;
  std::uint64_t rest = unplaced_ - whole_waves * running_;
  const Group* group = groups_.data();
  for (; group->blocks < rest; ++group) rest -= group->blocks;
  std::int64_t skipped = 0;
  if (__builtin_mul_overflow(whole_waves, block_time_.count(), &skipped)) return never;
  return later_by(group->end - progress_, Time{skipped});
}

void Waves::advance(Time progress) {
  progress_ += progress;
  if (groups_[0].end > progress_) return;
  if (const Time past = progress_ - groups_[group_count_ - 1].end; refilling_ && unplaced_ > 0 && past >= Time{}) {
    const std::uint64_t waves = std::min<std::uint64_t>((unplaced_ - 1) / running_, past / block_time_ + 1);
    for (std::size_t i = 0; i < group_count_; ++i) groups_[i].end += block_time_ * static_cast<std::int64_t>(waves);
    unplaced_ -= waves * running_;
  }
  while (group_count_ > 0 && groups_[0].end <= progress_) {
    const Group ended = groups_[0];
    std::shift_left(groups_.begin(), groups_.begin() + group_count_--, 1);
    running_ -= ended.blocks;
    if (refilling_ && unplaced_ > 0) start_group(std::min(ended.blocks, unplaced_), ended.end);
  }
}

}  // namespace gpuvp::models
