#include <algorithm>

#include "gpu_bridge/cpu/decode/passes.h"

namespace gpuvp::bridge::cpu {
namespace {

/// A branch to a label leaves an empty segment behind it, which only leads to the next label.
void skip_empty_segments(std::vector<Segment>& segments) {
  for (Segment& segment : segments) {
    segment.for_each_successor([&](u32& target) {
      while (segments[target].instructions == 0 && segments[target].steps.empty() &&
             segments[target].next != Segment::none) {
        target = segments[target].next;
      }
    });
  }
}

std::vector<u32> reverse_postorder(std::vector<Segment>& segments) {
  struct Visit {
    u32 segment;
    bool is_leaving;
  };
  std::vector<u32> order;
  std::vector<bool> seen(segments.size());
  for (std::vector<Visit> stack = {{0, false}}; !stack.empty();) {
    const Visit visit = stack.back();
    stack.pop_back();
    if (visit.is_leaving) {
      order.push_back(visit.segment);
    } else if (!seen[visit.segment]) {
      seen[visit.segment] = true;
      stack.push_back({visit.segment, true});
      // Taken branches are followed first, which puts them last, as in the text.
      const std::size_t first = stack.size();
      segments[visit.segment].for_each_successor([&](u32 target) { stack.push_back({target, false}); });
      std::reverse(stack.begin() + static_cast<std::ptrdiff_t>(first), stack.end());
    }
  }
  std::ranges::reverse(order);
  return order;
}

void rearrange(std::vector<Segment>& segments, const std::vector<u32>& order) {
  std::vector<u32> position(segments.size());
  std::vector<Segment> arranged;
  for (const u32 number : order) {
    position[number] = static_cast<u32>(arranged.size());
    arranged.push_back(std::move(segments[number]));
  }
  for (Segment& segment : arranged) segment.for_each_successor([&](u32& target) { target = position[target]; });
  segments = std::move(arranged);
}

/// Notes `head` for it and for all segments that can reach one of `latches` without passing it.
void note_loop(u32 head, std::vector<u32> latches, const std::vector<std::vector<u32>>& predecessors,
               std::vector<std::vector<u32>>& loops) {
  loops[head].push_back(head);
  for (std::vector<u32> pending = std::move(latches); !pending.empty();) {
    const u32 member = pending.back();
    pending.pop_back();
    if (member < head || (!loops[member].empty() && loops[member].back() == head)) continue;
    loops[member].push_back(head);
    pending.insert(pending.end(), predecessors[member].begin(), predecessors[member].end());
  }
}

}  // namespace

void order_segments(std::vector<Segment>& segments) {
  skip_empty_segments(segments);
  rearrange(segments, reverse_postorder(segments));

  const auto count = static_cast<u32>(segments.size());
  std::vector<std::vector<u32>> predecessors(count), latches(count);
  for (u32 number = 0; number < count; ++number) {
    segments[number].for_each_successor([&](u32 target) {
      predecessors[target].push_back(number);
      if (target <= number) latches[target].push_back(number);
    });
  }

  // A segment is sorted by the heads of the loops around it, from the outermost in, and last by its own place.
  std::vector<std::vector<u32>> keys(count);
  for (u32 head = 0; head < count; ++head) {
    if (latches[head].empty()) continue;
    segments[head].is_loop_head = true;
    note_loop(head, latches[head], predecessors, keys);
    if (latches[head].size() == 1) continue;
    // With one way back, at the loop's very end, no lane starts the next round before the others have ended this one.
    const auto way_back = static_cast<u32>(segments.size());
    segments.push_back({.next = head, .source = segments[head].source});
    keys.push_back(keys[head]);
    for (const u32 latch : latches[head]) {
      segments[latch].for_each_successor([&](u32& target) { target = target == head ? way_back : target; });
    }
  }

  std::vector<u32> order;
  for (u32 number = 0; number < segments.size(); ++number) {
    keys[number].push_back(number);
    order.push_back(number);
  }
  std::ranges::sort(order, [&](u32 a, u32 b) { return keys[a] < keys[b]; });
  rearrange(segments, order);
}

}  // namespace gpuvp::bridge::cpu
