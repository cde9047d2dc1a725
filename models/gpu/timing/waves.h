#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/units.h"

namespace gpuvp::models {

/// The blocks of one kernel, from the first that is placed on an SM to the last that ends.
///
/// Blocks that start together end together, so they are kept as a few groups, and whole waves are skipped by
/// arithmetic. Progress is in the kernel's own time, which is simulated time for a kernel that is alone.
class Waves {
 public:
  Waves() = default;
  /// Alone, the kernel runs `blocks_per_wave` at once, and takes `duration`.
  Waves(std::uint64_t blocks, std::uint64_t blocks_per_wave, Time duration);

  std::uint64_t unplaced() const { return unplaced_; }
  std::uint64_t running() const { return running_; }
  bool done() const { return unplaced_ + running_ == 0; }

  void place(std::uint64_t blocks) { start_group(blocks, std::max(progress_, Time{})); }
  /// Whether the room of a block that ends goes to the kernel's next block, or back to the pool.
  void set_refilling(bool refilling) { refilling_ = refilling; }

  /// How much progress is left until it gives up room, or places its last block. Some blocks must be running.
  Time until_change() const;
  /// The same until it ends, once all its blocks are placed.
  Time until_end() const { return groups_[group_count_ - 1].end - progress_; }
  /// `progress` is at most `until_change`.
  void advance(Time progress);

 private:
  struct Group {
    std::uint64_t blocks = 0;
    Time end{};
  };
  static constexpr std::size_t most_groups = 4;

  void start_group(std::uint64_t blocks, Time start);
  void spread_last_wave();

  std::array<Group, most_groups + 1> groups_;  // by end; the spare one is for `spread_last_wave`
  std::size_t group_count_ = 0;
  std::uint64_t unplaced_ = 0;
  std::uint64_t running_ = 0;
  Time block_time_{};
  Time spread_{};
  Time progress_{};
  bool refilling_ = true;
};

}  // namespace gpuvp::models
