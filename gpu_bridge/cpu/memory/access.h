#pragma once

#include <string>

#include "gpu_bridge/cpu/memory/site.h"
#include "gpu_bridge/cpu/warp.h"

/// How a warp's addresses become places in host memory.
namespace gpuvp::bridge::cpu {

/// Places the first of `lanes`, and all others whose addresses lie in the same stretch of memory, and shows them to the
/// counters and the checks. The first faults if its address is in none, is misaligned, or may not be written.
void locate(Warp& warp, const Step& step, LaneMask lanes, Intent intent, Accesses& accesses);

/// Calls `move(accesses)` until all active lanes are done: once, unless they point into different allocations.
template <class Move>
void for_each_stretch(Warp& warp, const Step& step, Intent intent, Move move) {
  Accesses accesses;
  for (LaneMask lanes = warp.active(); lanes != 0; lanes &= ~accesses.lanes) {
    locate(warp, step, lanes, intent, accesses);
    move(accesses);
  }
}

/// For what reads memory outside a load instruction, such as printf: where `size` bytes at a generic address are.
const std::byte* locate_generic(Warp& warp, const Step& step, unsigned lane, u64 address, u32 size);

/// "read 4 bytes"
std::string describe_access(Intent intent, u32 size);

/// What all lanes' addresses have in common. An origin of 32 bits is read twice over, but then the sum is cut.
inline u64 address_base(const Warp& warp, const Step& step) { return *warp.lanes<u64>(step.origin()) + step.immediate; }

template <IndexKind kind>
u64 address_of(const Warp& warp, const Step& step, u64 base, unsigned lane) {
  if constexpr (kind == IndexKind::double_word) {
    return base + (warp.lanes<u64>(step.index())[lane] << step.index_shift);
  } else {
    const u32 word = warp.lanes<u32>(step.index())[lane];
    const u64 index = kind == IndexKind::signed_word ? static_cast<u64>(static_cast<s32>(word)) : word;
    const u64 address = base + (index << step.index_shift);
    return kind == IndexKind::wrapping_word ? static_cast<u32>(address) : address;
  }
}

}  // namespace gpuvp::bridge::cpu
