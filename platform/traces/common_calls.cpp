#include "platform/traces/common_calls.h"

#include <algorithm>

namespace gpuvp::platform {
namespace {

using Run = std::span<const TraceCollective* const>;

/// Whether each call of the first run can be the same collective as that of all the others.
bool ran_together(std::span<const Run> runs) {
  const auto overlap = [](const TraceCollective* one, const TraceCollective* other) {
    // Along a chain, a rank may be done with a short message before the next has come.
    return is_chain(one->kind) || (one->start <= other->end && other->start <= one->end);
  };
  return std::ranges::all_of(runs, [&](Run run) { return std::ranges::equal(run, runs.front(), overlap); });
}

/// The kernels of one collective end at nearly the same time. One from the middle of the shortest run gives each its
/// place.
void align(std::span<Run> runs) {
  const Run shortest = std::ranges::min(runs, {}, &Run::size);
  if (shortest.empty()) {
    std::ranges::fill(runs, Run{});
    return;
  }
  const auto distance = [end = shortest[shortest.size() / 2]->end](const TraceCollective* call) {
    return std::chrono::abs(call->end - end);
  };
  const auto place_in = [&](Run run) -> std::size_t {
    return std::ranges::min_element(run, {}, distance) - run.begin();
  };
  std::size_t before = SIZE_MAX, from_there = SIZE_MAX;
  for (const Run run : runs) {
    before = std::min(before, place_in(run));
    from_there = std::min(from_there, run.size() - place_in(run));
  }
  for (Run& run : runs) run = run.subspan(place_in(run) - before, before + from_there);
}

}  // namespace

std::size_t keep_common_calls(std::span<RankCalls> ranks) {
  std::vector<Run> runs(ranks.begin(), ranks.end());
  if (ran_together(runs)) return 0;
  align(runs);
  if (!ran_together(runs)) return 0;
  std::size_t taken = 0;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    taken += ranks[rank].size() - runs[rank].size();
    ranks[rank] = RankCalls(runs[rank].begin(), runs[rank].end());
  }
  return taken;
}

}  // namespace gpuvp::platform
