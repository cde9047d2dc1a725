#pragma once

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/memory/traffic.h"
#include "gpu_bridge/cpu/warp.h"

/// How a warp's addresses become places in host memory.
namespace gpuvp::bridge::cpu {

/// The stretch of `space` that holds `size` bytes at `address`. The thread in `lane` faults if there is none, if the
/// address is misaligned, or if it may not write there.
Stretch find_stretch(Warp& warp, const Step& step, unsigned lane, ptx::Space space, u64 address, u32 size,
                     Intent intent);

/// For what reads memory outside a load instruction, such as printf: where `size` bytes at a generic address are.
const std::byte* locate_generic(Warp& warp, const Step& step, unsigned lane, u64 address, u32 size);

namespace detail {

/// Gives the lanes' offsets in `stretch`, and leaves out those lanes that lie outside it or are misaligned.
template <class Address>
void place_lanes(const Address* addresses, const Step& step, const Stretch& stretch, Accesses& accesses) {
  const auto shift = static_cast<Address>(step.immediate - stretch.start);
  const u32 size = step.size, last = stretch.size - size;
  const auto stray_bits = [&](unsigned lane) {
    const Address offset = addresses[lane] + shift;
    const auto low = static_cast<u32>(offset);
    return static_cast<u32>(u64{offset} >> 32) | (low & (size - 1)) | (std::min(low, last) ^ low);
  };
  u32 strays = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    accesses.offsets[lane] = static_cast<u32>(addresses[lane] + shift);
    strays |= stray_bits(lane);
  }
  if (strays != 0) accesses.lanes &= lanes_where([&](unsigned lane) { return stray_bits(lane) == 0; });
}

inline Stretch stretch_for(Warp& warp, const Step& step, unsigned lane, u64 address, Intent intent) {
  Stretch& known = warp.block().known_stretch(step.site);
  const u64 offset = address - known.start;
  const bool fits = offset < known.size && offset + step.size <= known.size && (offset & (step.size - 1)) == 0;
  if (known.found_by == &step && fits) return known;
  const Stretch found = find_stretch(warp, step, lane, step.space, address, step.size, intent);
  if (found.space != ptx::Space::local) known = found;  // local memory differs from warp to warp
  return found;
}

}  // namespace detail

/// Places the first of `lanes`, and all others whose addresses lie in the same stretch of memory, and counts the
/// request. The address is the step's first input.
inline void locate(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Accesses& accesses) {
  const Slot slot = step.operands[step.outputs];
  const unsigned leader = first_lane(lanes);
  const u64 address = step.has_wide_address ? warp.lanes<u64>(slot)[leader] + step.immediate
                                            : static_cast<u32>(warp.lanes<u32>(slot)[leader] + step.immediate);
  const Stretch stretch = detail::stretch_for(warp, step, leader, address, intent);
  accesses.bytes = stretch.bytes;
  accesses.lanes = lanes;
  accesses.mapping = stretch.mapping;
  accesses.start = stretch.start;
  accesses.marks = stretch.marks;
  if (step.has_wide_address) {
    detail::place_lanes(warp.lanes<u64>(slot), step, stretch, accesses);
  } else {
    detail::place_lanes(warp.lanes<u32>(slot), step, stretch, accesses);
  }

  Lanes<u32>& offsets = accesses.offsets;
  const u32 size = step.size, first = static_cast<u32>(address - stretch.start);
  if (const LaneMask placed = accesses.lanes; placed != all_lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane)
      offsets[lane] = blend(lane_filter<u32>(placed, lane), offsets[lane], first);
  }
  if (stretch.space == ptx::Space::local) {
    const u32 stride = warp.local_stride();
    for (unsigned lane = 0; lane < warp_size; ++lane) offsets[lane] += lane * stride;
  }
  u32 gaps = ~accesses.lanes;
  for (unsigned lane = 0; lane < warp_size; ++lane) gaps |= offsets[lane] ^ (first + lane * size);
  accesses.is_consecutive = gaps == 0;

  Block& block = warp.block();
  if (stretch.space == ptx::Space::global) {
    if (intent != Intent::update) block.batch().prepare_access(*stretch.mapping, step.is_ordered);
    block.traffic().count_global(accesses, size, intent);
  } else if (stretch.space == ptx::Space::shared) {
    block.traffic().count_shared(accesses, size, step.site);
  } else if (stretch.space == ptx::Space::local && step.space != ptx::Space::parameter) {
    block.traffic().count_local();
  }
}

/// Calls `move(accesses)` until all active lanes are done: once, unless they point into different allocations.
template <class Move>
void for_each_stretch(Warp& warp, const Step& step, Intent intent, Move move) {
  Accesses accesses;
  for (LaneMask lanes = warp.active(); lanes != 0; lanes &= ~accesses.lanes) {
    locate(warp, step, lanes, intent, accesses);
    move(accesses);
  }
}

}  // namespace gpuvp::bridge::cpu
