#pragma once

#include <utility>

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/memory/site.h"
#include "gpu_bridge/cpu/warp.h"

/// How a warp's addresses become places in host memory.
namespace gpuvp::bridge::cpu {

/// Some lanes' accesses to one stretch of memory.
struct Accesses {
  const Site& site;
  u32 offset;        ///< the leader's, in the stretch
  std::byte* bytes;  ///< at that offset
  u32 lane_stride;   ///< in local memory, where each lane has a stretch of its own

  LaneMask lanes() const { return site.pattern.lanes; }
  std::byte* place(unsigned lane) const {
    return bytes + site.pattern.distances[lane] + std::size_t{lane} * lane_stride;
  }
  /// Calls `visit(lane, place)` for each lane, rising.
  template <class Visit>
  void for_each(Visit visit) const {
    if (lanes() == all_lanes && lane_stride == 0) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < warp_size; ++lane) visit(lane, bytes + site.pattern.distances[lane]);
    } else {
      for (const unsigned lane : LanesOf{lanes()}) visit(lane, place(lane));
    }
  }
  Pattern::Shape shape() const { return lane_stride == 0 ? site.pattern.shape : Pattern::Shape::scattered; }
};

/// For what reads memory outside a load instruction, such as printf: where `size` bytes at a generic address are.
const std::byte* locate_generic(Warp& warp, const Step& step, unsigned lane, u64 address, u32 size);

namespace detail {

/// Makes `site` describe the first of `lanes`, and all others whose addresses lie in the same stretch of memory.
/// The first faults if its address is in none, if it is misaligned, or if it may not write there.
void survey(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Site& site);

/// The address is a step's first input, plus its immediate.
inline u64 address_of(const Warp& warp, const Step& step, unsigned lane) {
  const Slot slot = step.operands[step.outputs];
  return step.has_wide_address ? warp.lanes<u64>(slot)[lane] + step.immediate
                               : static_cast<u32>(warp.lanes<u32>(slot)[lane] + step.immediate);
}

template <class Address>
bool follows_pattern(const Address* addresses, const Pattern& pattern) {
  const LaneMask lanes = pattern.lanes;
  const Address leader = addresses[first_lane(lanes)];
  const auto deviation = [&](unsigned lane) {
    return (addresses[lane] - leader) ^ static_cast<Address>(pattern.distances[lane]);
  };
  Address any = 0;
  if (lanes == all_lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane) any |= deviation(lane);
  } else {
    for (unsigned lane = 0; lane < warp_size; ++lane) any |= deviation(lane) & lane_filter<Address>(lanes, lane);
  }
  return any == 0;
}

/// Whether `survey` would leave the site as it is.
inline bool still_holds(const Site& site, const Warp& warp, const Step& step, LaneMask lanes, u64 address) {
  const Pattern& pattern = site.pattern;
  const u64 offset = address - site.stretch.start;
  if (site.step != &step || pattern.lanes != lanes || offset >= site.stretch.size || (offset & (step.size - 1)) != 0 ||
      static_cast<s64>(offset) + pattern.lowest < 0 || offset + pattern.highest + step.size > site.stretch.size) {
    return false;
  }
  const Slot slot = step.operands[step.outputs];
  return step.has_wide_address ? follows_pattern(warp.lanes<u64>(slot), pattern)
                               : follows_pattern(warp.lanes<u32>(slot), pattern);
}

/// A warp runs alone here, so in a loop it strides through memory too widely for the host to foresee.
inline void prefetch_ahead(Site& site, u32 offset) {
  constexpr u32 strides_ahead = 3, host_line = 64;
  const u32 ahead = offset + strides_ahead * (offset - std::exchange(site.last_offset, offset));
  if (ahead + u64{line_size} > site.stretch.size) return;
  __builtin_prefetch(site.stretch.bytes + ahead);
  __builtin_prefetch(site.stretch.bytes + ahead + host_line);
  __builtin_prefetch(site.stretch.bytes + ahead + line_size - 1);
  __builtin_prefetch(site.stretch.marks + ahead / line_size);
}

/// Places the first of `lanes`, and all others in the same stretch, and counts the request.
inline Accesses locate(Warp& warp, const Step& step, LaneMask lanes, Intent intent) {
  Block& block = warp.block();
  Site& site = block.site(step.site);
  Stretch& stretch = site.stretch;
  if (stretch.space == ptx::Space::local) {
    stretch.bytes = warp.local_memory();
    stretch.size = warp.frame().local_end;
  }
  const u64 address = address_of(warp, step, first_lane(lanes));
  if (!still_holds(site, warp, step, lanes, address)) [[unlikely]]
    survey(warp, step, lanes, intent, site);

  const auto offset = static_cast<u32>(address - stretch.start);
  if (stretch.space == ptx::Space::global) {
    if (intent != Intent::update) block.batch().prepare_access(*stretch.mapping, step.is_ordered);
    prefetch_ahead(site, offset);
    block.traffic().count_global(site, offset, step.size, intent);
  } else if (stretch.space == ptx::Space::shared) {
    block.traffic().count_shared(site.pattern.bank_passes(offset));
  } else if (stretch.space == ptx::Space::local) {
    if (step.space != ptx::Space::parameter) block.traffic().count_local();
    return {site, offset, stretch.bytes + offset, warp.local_stride()};
  }
  return {site, offset, stretch.bytes + offset, 0};
}

}  // namespace detail

/// Calls `move(accesses)` until all active lanes are done: once, unless they point into different allocations.
template <class Move>
void for_each_stretch(Warp& warp, const Step& step, Intent intent, Move move) {
  LaneMask lanes = warp.active();
  do {
    const Accesses accesses = detail::locate(warp, step, lanes, intent);
    lanes &= ~accesses.lanes();
    move(accesses);
  } while (lanes != 0);
}

}  // namespace gpuvp::bridge::cpu
