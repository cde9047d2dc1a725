#include "platform/traces/job_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/error.h"

namespace gpuvp::platform {
namespace {

/// The group that is to `rank` what `recorded` was to the traced one. Groups are taken for the axes of a grid of ranks,
/// and it is the outermost axis, that of data parallelism, which grows with the job.
std::vector<std::uint32_t> group_like(const std::vector<std::uint32_t>& recorded, const Trace& trace,
                                      std::uint32_t rank, std::uint32_t ranks) {
  if (recorded.size() < 2) return {};
  const std::int64_t stride = std::int64_t{recorded[1]} - recorded[0];
  const auto is_off_stride = [&](std::int64_t one, std::int64_t next) { return next - one != stride; };
  if (stride <= 0 || std::ranges::adjacent_find(recorded, is_off_stride) != recorded.end()) {
    throw InputError(
        fmt::format("its process group of {} has no pattern for other ranks to follow. List a file for each rank",
                    ranks_text(recorded)));
  }
  const std::int64_t span = stride * std::ssize(recorded);
  const bool is_outermost = span >= trace.world_size.value_or(0);
  if (const std::int64_t unit = is_outermost ? stride : span; ranks % unit != 0) {
    throw InputError(fmt::format("it has a process group of {}, so ranks must be a multiple of {}, and not {}",
                                 ranks_text(recorded), unit, ranks));
  }
  const std::int64_t size = is_outermost ? ranks / stride : std::ssize(recorded);
  std::vector<std::uint32_t> group;
  for (std::int64_t place = 0; place < size; ++place) group.push_back(rank + (place - rank / stride % size) * stride);
  return group;
}

}  // namespace

JobGroups::JobGroups(std::span<const RankTrace> ranks, bool are_alike) {
  number_members(ranks);
  for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) {
    const Trace& trace = *ranks[rank].trace;
    std::vector<std::uint32_t>& numbers = groups_of_rank_.emplace_back();
    for (TraceGroup group : trace.groups) {
      if (are_alike) group.ranks = group_like(group.ranks, trace, rank, ranks.size());
      numbers.push_back(number_of(std::move(group)));
    }
  }
  fill_in_members(ranks);
}

void JobGroups::number_members(std::span<const RankTrace> ranks) {
  for (const RankTrace& rank : ranks) {
    std::set<std::uint32_t> gpus;
    if (!rank.trace->rank) {
      for (const TraceCollective& collective : rank.trace->collectives) gpus.insert(collective.gpu);
    }
    std::vector<std::uint32_t>& members = members_.emplace_back(rank.trace->gpus.size(), member_count_);
    for (const std::uint32_t gpu : gpus) members[gpu] = member_count_++;
    if (gpus.empty()) ++member_count_;
  }
}

std::uint32_t JobGroups::number_of(TraceGroup group) {
  const auto [entry, is_new] = numbers_.try_emplace(std::move(group), keys_.size());
  if (is_new) keys_.push_back(&entry->first);
  return entry->second;
}

/// A group with only a name has those who use it, and one without has all.
void JobGroups::fill_in_members(std::span<const RankTrace> ranks) {
  std::vector<std::set<std::uint32_t>> users(keys_.size());
  for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) {
    for (const TraceCollective& collective : ranks[rank].trace->collectives) {
      users[group_of(rank, collective)].insert(member_of(rank, collective));
    }
  }
  for (std::size_t group = 0; group < keys_.size(); ++group) {
    std::vector<std::uint32_t>& members = members_of_group_.emplace_back(keys_[group]->ranks);
    if (keys_[group]->is_unknown()) {
      members.resize(member_count_);
      std::iota(members.begin(), members.end(), 0);
    } else if (members.empty()) {
      members.assign(users[group].begin(), users[group].end());
    }
    const std::set<std::uint32_t> listed(members.begin(), members.end());
    if (!listed.empty() && *listed.rbegin() >= member_count_) {
      throw InputError(fmt::format("a process group has rank {}, whose trace is missing. List a file for each rank",
                                   *listed.lower_bound(member_count_)));
    }
    if (listed.size() < members.size() || !std::ranges::includes(listed, users[group])) {
      throw InputError(fmt::format(
          "the process group of {} does not fit the ranks that use it. List the files in the order of their ranks",
          ranks_text(members)));
    }
  }
}

std::string ranks_text(std::span<const std::uint32_t> ranks) {
  constexpr std::size_t most_shown = 8;
  const std::size_t shown = std::min(ranks.size(), most_shown);
  std::string text = ranks.size() == 1 ? "rank" : "ranks";
  for (std::size_t index = 0; index < shown; ++index) {
    text += fmt::format("{} {}", index == 0 ? "" : (index + 1 == ranks.size() ? " and" : ","), ranks[index]);
  }
  return shown < ranks.size() ? fmt::format("{} and {} more", text, ranks.size() - shown) : text;
}

}  // namespace gpuvp::platform
