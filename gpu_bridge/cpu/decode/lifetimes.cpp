#include "gpu_bridge/cpu/decode/lifetimes.h"

#include <algorithm>
#include <utility>

namespace gpuvp::bridge::cpu {
namespace {

/// Where one register is used. Both lists rise.
struct Uses {
  std::vector<u32> read_unwritten;  ///< segments that read what it held at their start
  std::vector<u32> overwritten;
};

void extend_to(Lifetime& lifetime, u32 segment) {
  lifetime.first_segment = std::min(lifetime.first_segment, segment);
  lifetime.last_segment = std::max(lifetime.last_segment, segment);
}

void survey(Segment& segment, u32 number, std::vector<Lifetime>& lifetimes, std::vector<Uses>& uses) {
  const auto ends_here = [&](const std::vector<u32>& list) { return !list.empty() && list.back() == number; };
  const auto read = [&](Slot slot) {
    ++lifetimes[slot.offset].reads;
    extend_to(lifetimes[slot.offset], number);
    Uses& use = uses[slot.offset];
    if (!ends_here(use.overwritten) && !ends_here(use.read_unwritten)) use.read_unwritten.push_back(number);
  };
  for (Step& step : segment.steps) {
    for_each_read(step, read);
    for_each_write(step, [&](Slot slot) {
      if (step.guard.is_present) read(slot);  // some lanes keep what they had
      ++lifetimes[slot.offset].writes;
      extend_to(lifetimes[slot.offset], number);
      if (!ends_here(uses[slot.offset].overwritten)) uses[slot.offset].overwritten.push_back(number);
    });
  }
  if (const Slot* predicate = branch_register(segment)) read(*predicate);
}

}  // namespace

const Step* find_same(std::span<const Step> steps, const Step& step) {
  const auto inputs = [](const Step& of) { return std::span(of.operands).subspan(1, of.inputs); };
  const auto same = std::ranges::find_if(steps, [&](const Step& other) {
    return other.execute == step.execute && other.immediate == step.immediate &&
           other.index_shift == step.index_shift && std::ranges::equal(inputs(other), inputs(step));
  });
  return same == steps.end() ? nullptr : &*same;
}

std::vector<std::vector<u32>> predecessors_of(std::vector<Segment>& segments) {
  std::vector<std::vector<u32>> predecessors(segments.size());
  for (u32 number = 0; number < segments.size(); ++number) {
    segments[number].for_each_successor([&](u32 target) { predecessors[target].push_back(number); });
  }
  return predecessors;
}

std::vector<Lifetime> find_lifetimes(const Draft& draft) {
  std::vector<Segment>& segments = draft.function.segments;
  std::vector<Lifetime> lifetimes(draft.widths.size());
  std::vector<Uses> uses(draft.widths.size());
  for (u32 number = 0; number < segments.size(); ++number) survey(segments[number], number, lifetimes, uses);

  // A register lives all the way back from each read to the writes that can reach it.
  const std::vector<std::vector<u32>> predecessors = predecessors_of(segments);
  std::vector<std::size_t> last_visitor(segments.size(), SIZE_MAX);
  for (std::size_t index = 0; index < lifetimes.size(); ++index) {
    Lifetime& lifetime = lifetimes[index];
    std::vector<u32>& pending = uses[index].read_unwritten;
    lifetime.crosses_segments = !pending.empty();
    while (!pending.empty()) {
      const u32 number = pending.back();
      pending.pop_back();
      lifetime.is_live_at_entry = lifetime.is_live_at_entry || number == 0;
      for (const u32 before : predecessors[number]) {
        if (std::exchange(last_visitor[before], index) == index) continue;
        extend_to(lifetime, before);
        if (!std::ranges::binary_search(uses[index].overwritten, before)) pending.push_back(before);
      }
    }
  }
  return lifetimes;
}

}  // namespace gpuvp::bridge::cpu
