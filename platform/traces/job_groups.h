#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "platform/traces/job.h"

namespace gpuvp::platform {

/// The process groups of a job, each with all its members, whatever the traces leave out.
///
/// A member is a rank as NCCL counts them: a process, or each GPU of one that drives several.
class JobGroups {
 public:
  /// `are_alike`: all have one trace, whose groups are to be repeated for the others.
  JobGroups(std::span<const RankTrace> ranks, bool are_alike);

  std::uint32_t member_count() const { return member_count_; }
  std::uint32_t member_of(std::uint32_t rank, const TraceCollective& collective) const {
    return members_[rank][collective.gpu];
  }
  /// The same number for the same group in all ranks.
  std::uint32_t group_of(std::uint32_t rank, const TraceCollective& collective) const {
    return groups_of_rank_[rank][collective.group];
  }
  const TraceGroup& as_recorded(std::uint32_t group) const { return *keys_[group]; }
  const std::vector<std::uint32_t>& members(std::uint32_t group) const { return members_of_group_[group]; }

 private:
  void number_members(std::span<const RankTrace> ranks);
  std::uint32_t number_of(TraceGroup group);
  void fill_in_members(std::span<const RankTrace> ranks);

  std::uint32_t member_count_ = 0;
  std::vector<std::vector<std::uint32_t>> members_;         // by rank and GPU
  std::vector<std::vector<std::uint32_t>> groups_of_rank_;  // by rank and its trace's group
  std::map<TraceGroup, std::uint32_t> numbers_;
  std::vector<const TraceGroup*> keys_;
  std::vector<std::vector<std::uint32_t>> members_of_group_;
};

/// "rank 1", "ranks 0, 2 and 5". A long list is cut short.
std::string ranks_text(std::span<const std::uint32_t> ranks);

}  // namespace gpuvp::platform
