#include "platform/traces/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "platform/traces/job_meetings.h"

namespace gpuvp::platform {
namespace {

using Kind = TraceCollective::Kind;

std::string file_of(const RankTrace& rank) { return rank.path.filename().string(); }

/// By the rank that each says it is, if all do.
void put_in_order(std::vector<RankTrace>& ranks) {
  const auto number = [](const RankTrace& rank) { return rank.trace->rank; };
  if (!std::ranges::all_of(ranks, [&](const RankTrace& rank) { return number(rank).has_value(); })) return;
  std::ranges::stable_sort(ranks, {}, number);
  if (const auto twin = std::ranges::adjacent_find(ranks, {}, number); twin != ranks.end()) {
    throw InputError(fmt::format(
        "{} and {} are both of rank {}. List a file for each rank, or name one and give ranks: N for N ranks like it",
        file_of(twin[0]), file_of(twin[1]), *number(*twin)));
  }
  std::uint64_t world_size = std::uint64_t{*number(ranks.back())} + 1;
  for (const RankTrace& rank : ranks)
    world_size = std::max<std::uint64_t>(world_size, rank.trace->world_size.value_or(0));
  if (world_size == ranks.size()) return;
  std::uint32_t missing = 0;
  while (missing < ranks.size() && number(ranks[missing]) == missing) ++missing;
  throw InputError(fmt::format(
      "the job had {0} ranks, and these are the traces of {1}: that of rank {2} is missing. List all, or name one and "
      "give ranks: {0}",
      world_size, ranks.size(), missing));
}

void check_step_counts(const std::vector<RankTrace>& ranks) {
  const Trace& first = *ranks.front().trace;
  for (std::size_t rank = 1; rank < ranks.size(); ++rank) {
    if (ranks[rank].trace->contents.steps == first.contents.steps) continue;
    throw InputError(fmt::format(
        "the ranks differ in their number of steps: {} in rank 0 ({}), and {} in rank {} ({}). Profile the same steps "
        "in each, and mark them with ranges named ProfilerStep",
        first.contents.steps, file_of(ranks.front()), ranks[rank].trace->contents.steps, rank, file_of(ranks[rank])));
  }
}

TraceJob job_of(std::vector<RankTrace> ranks, bool are_alike, const AssumedLinks& links) {
  TraceJob job{std::move(ranks)};
  if (std::ranges::all_of(job.ranks, [](const RankTrace& rank) { return rank.trace->collectives.empty(); })) {
    job.notices.emplace_back("its steps have no NCCL kernel, so its ranks never wait for each other");
    return job;
  }
  check_step_counts(job.ranks);
  find_meetings(job, JobGroups(job.ranks, are_alike), links);
  return job;
}

}  // namespace

RingLoad ring_load(Kind kind, std::size_t ranks) {
  const auto others = static_cast<std::uint32_t>(ranks - 1);
  const double others_share = others / static_cast<double>(ranks);
  switch (kind) {
    case Kind::all_reduce:
      return {2 * others, 2 * others_share};
    case Kind::all_gather:
    case Kind::reduce_scatter:
      return {others, others_share};
    case Kind::all_to_all:
      return {1, others_share};
    default:  // along a chain
      return {others, 1};
  }
}

TraceJob join_ranks(std::vector<RankTrace> ranks, const AssumedLinks& links) {
  put_in_order(ranks);
  return job_of(std::move(ranks), false, links);
}

TraceJob repeat_rank(const RankTrace& rank, std::uint32_t count, const AssumedLinks& links) {
  if (std::ranges::any_of(rank.trace->collectives, &TraceCollective::has_two_ends)) {
    throw InputError(fmt::format(
        "{} sends to or receives from single ranks, which therefore do not do as it does. List a file for each rank",
        file_of(rank)));
  }
  return job_of(std::vector(count, rank), true, links);
}

}  // namespace gpuvp::platform
