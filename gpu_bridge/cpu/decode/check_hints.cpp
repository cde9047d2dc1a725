// What the checks need to know of a function's code, to tell a mistake from a harmless habit.

#include <algorithm>

#include "gpu_bridge/cpu/decode/lifetimes.h"

namespace gpuvp::bridge::cpu {
namespace {

/// Compilers copy a structure with these, padding and all.
bool only_moves_bytes(const ptx::Instruction& instruction) {
  constexpr std::array names = {"st", "cp", "mov", "cvt", "prmt", "bfi", "and", "or", "shl", "shr", "selp", "shfl"};
  const std::string_view name = instruction.opcode.substr(0, instruction.opcode.find('.'));
  return std::ranges::count(names, name) > 0;
}

/// The segments that can be reached from `start` by `edges`, without entering one that `is_closed`.
template <class IsClosed>
std::vector<bool> reachable(u32 start, const std::vector<std::vector<u32>>& edges, IsClosed is_closed) {
  std::vector<bool> reached(edges.size());
  for (std::vector<u32> pending = {start}; !pending.empty();) {
    const u32 number = pending.back();
    pending.pop_back();
    if (reached[number] || is_closed(number)) continue;
    reached[number] = true;
    pending.insert(pending.end(), edges[number].begin(), edges[number].end());
  }
  return reached;
}

/// Whether a thread in this segment is surely going on with the kernel. It might instead be on an early return whose
/// last statement the compiler has merged with the kernel's own: then a register tells the two apart.
bool carries_on(Segment& segment, const std::vector<Lifetime>& lifetimes) {
  bool uses_memory = false, is_merged = false;
  for (Step& step : segment.steps) {
    if (step.space == ptx::Space::shared) return true;
    uses_memory = uses_memory || step.is_access();
    for_each_read(step, [&](Slot slot) { is_merged = is_merged || lifetimes[slot.offset].writes > 1; });
  }
  return segment.branch.is_present || (uses_memory && !is_merged);
}

}  // namespace

void note_computed_loads(const Draft& draft) {
  std::vector<bool> is_computed_with(draft.widths.size());
  for (Segment& segment : draft.function.segments) {
    for (Step& step : segment.steps) {
      if (!only_moves_bytes(*step.source))
        for_each_read(step, [&](Slot slot) { is_computed_with[slot.offset] = true; });
    }
  }
  for (Segment& segment : draft.function.segments) {
    for (Step& step : segment.steps) {
      if (!step.is_access()) continue;
      for (unsigned element = 0; element < step.outputs; ++element) {
        const Slot output = step.operands[element];
        if (output.bank == Bank::registers && is_computed_with[output.offset]) step.computed_outputs |= 1 << element;
      }
    }
  }
}

void find_barriers_for_all(const Draft& draft) {
  std::vector<Segment>& segments = draft.function.segments;
  if (std::ranges::none_of(segments, &Segment::ends_in_barrier)) return;
  const std::vector<Lifetime> lifetimes = find_lifetimes(draft);
  const std::vector<std::vector<u32>> predecessors = predecessors_of(segments);
  std::vector<std::vector<u32>> successors(segments.size());
  std::vector<bool> is_work(segments.size());
  std::vector<u32> ends;
  for (u32 number = 0; number < segments.size(); ++number) {
    segments[number].for_each_successor([&](u32 target) { successors[number].push_back(target); });
    is_work[number] = carries_on(segments[number], lifetimes);
    if (successors[number].empty()) ends.push_back(number);
  }

  const auto never_closed = [](u32) { return false; };
  for (u32 barrier = 0; barrier < segments.size(); ++barrier) {
    if (!segments[barrier].ends_in_barrier) continue;
    const std::vector<bool> after = reachable(barrier, successors, never_closed);
    const std::vector<bool> before = reachable(barrier, predecessors, never_closed);
    const std::vector<bool> early_ways =
        reachable(0, successors, [&](u32 number) { return after[number] && !before[number] && is_work[number]; });
    segments[barrier].is_barrier_for_all = std::ranges::none_of(ends, [&](u32 end) { return early_ways[end]; });
  }
}

}  // namespace gpuvp::bridge::cpu
