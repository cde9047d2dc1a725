#include "gpu_bridge/cpu/checks/thread_order.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {

void ThreadOrder::meet(unsigned warp, LaneMask lanes, LaneMask live, const Lanes<u32>& members) {
  ++now_;
  for (LaneMask rest = lanes; rest != 0;) {
    const LaneMask group = (members[first_lane(rest)] & lanes) | lane_bit(first_lane(rest));
    rest &= ~group;
    if (group == live) {
      warp_views_[warp][warp] = now_;
      return;
    }
    View common{};
    for (const unsigned lane : LanesOf{group}) join(common, lane_views_[warp * warp_size + lane]);
    for (const unsigned lane : LanesOf{group}) common[lane] = now_;
    for (const unsigned lane : LanesOf{group}) lane_views_[warp * warp_size + lane] = common;
  }
}

void ThreadOrder::pass(u32 warps, unsigned barrier) {
  for (const unsigned warp : LanesOf{warps}) join(warp_views_[warp], barrier_views_[barrier]);
  barrier_views_[barrier] = {};
}

void ThreadOrder::join(View& view, const View& other) {
  for (std::size_t index = 0; index < view.size(); ++index) view[index] = std::max(view[index], other[index]);
}

void ThreadOrder::offer(unsigned warp, View& to) {
  join(to, warp_views_[warp]);
  to[warp] = ++now_;
}

}  // namespace gpuvp::bridge::cpu
