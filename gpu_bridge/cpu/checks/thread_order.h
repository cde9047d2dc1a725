#pragma once

#include <array>
#include <vector>

#include "gpu_bridge/cpu/lanes.h"

namespace gpuvp::bridge::cpu {

/// Knows which past accesses of a block's threads are ordered before what another of them does now.
///
/// Atomics and volatile accesses order whole warps, whatever their addresses. That is more than CUDA promises, and errs
/// towards silence.
class ThreadOrder {
 public:
  /// Counts up with each synchronisation.
  using Moment = u64;
  static constexpr unsigned barrier_count = 16;

  explicit ThreadOrder(unsigned warps) : warp_views_(warps), lane_views_(std::size_t{warps} * warp_size) {}

  Moment now() const { return now_; }
  /// Whether what thread `earlier` did at `moment` is ordered before what thread `later` does now.
  bool precedes(u32 earlier, Moment moment, u32 later) const {
    const u32 warp = later / warp_size, earlier_warp = earlier / warp_size;
    return moment < last_meeting_of_all_ || earlier == later || moment < warp_views_[warp][earlier_warp] ||
           (warp == earlier_warp && moment < lane_views_[later][earlier % warp_size]);
  }

  /// A block starts, or all its threads pass a barrier.
  void meet_all() { last_meeting_of_all_ = ++now_; }
  /// Each of `lanes` meets its `members`, as in __syncwarp.
  void meet(unsigned warp, LaneMask lanes, LaneMask live, const Lanes<u32>& members);
  void arrive(unsigned warp, unsigned barrier) { offer(warp, barrier_views_[barrier]); }
  /// `warps` has a bit for each that waited.
  void pass(u32 warps, unsigned barrier);
  void release(unsigned warp) { offer(warp, released_); }
  void acquire(unsigned warp) { join(warp_views_[warp], released_); }

 private:
  /// For each warp, or each lane of one's own: the moment before which all that it did is known.
  using View = std::array<Moment, warp_size>;

  static void join(View& view, const View& other);
  void offer(unsigned warp, View& to);

  Moment now_ = 0;
  Moment last_meeting_of_all_ = 0;
  std::vector<View> warp_views_, lane_views_;
  std::array<View, barrier_count> barrier_views_{};
  View released_{};
};

}  // namespace gpuvp::bridge::cpu
