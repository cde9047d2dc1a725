#include "mapper.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

namespace gpuvp::dataflow {
namespace {

int sum_of(const Lanes& lanes) { return lanes[cpu] + lanes[gpu]; }

}  // namespace

Mapper::Mapper(const Plan& plan, int ranks) : plan_(plan), members_(ranks) {
  for (Member& member : members_) member.shares.resize(plan.stages.size());
  std::vector<int> everyone(ranks);
  std::iota(everyone.begin(), everyone.end(), 0);
  for (const Stage& stage : plan.stages) teams_.push_back({stage.ranks.empty() ? everyone : stage.ranks, {}, false});
}

void Mapper::joined(int rank, const Lanes& lanes) {
  members_[rank].has_joined = true;
  members_[rank].lanes = lanes;
  for (std::size_t stage = 0; stage < teams_.size(); ++stage) {
    Team& team = teams_[stage];
    team.able.clear();
    for (const int each : team.allowed) {
      if (sum_of(lanes_for(plan_.stages[stage], members_[each].lanes)) > 0) team.able.push_back(each);
    }
  }
}

void Mapper::count(int rank, std::size_t stage, int change) {
  Member& member = members_[rank];
  member.shares[stage].held += change;
  member.held[usual_processor(plan_.stages[stage], member.lanes)] += change;
}

void Mapper::measured(int rank, std::size_t stage, const Capacity& capacity, double now) {
  Share& share = members_[rank].shares[stage];
  share.tasks_per_second = capacity.tasks_per_second;
  share.pace.record(capacity.task_seconds, now);
  teams_[stage].has_measured_cores |= capacity.has_measured_cores;
}

/// A run cannot end during a rehearsal of rank 0's. So another goes first, and by then the graph has run for as long.
bool Mapper::may_rehearse(int rank, std::size_t stage) const {
  const Team& team = teams_[stage];
  const auto could_go_first = [&](int other) { return other != 0 && !is_lost(other); };
  return rank != 0 || team.has_measured_cores || std::none_of(team.allowed.begin(), team.allowed.end(), could_go_first);
}

std::optional<int> Mapper::choose(std::size_t stage, std::size_t item, const Channels& channels, double now) const {
  const std::optional<int> rank = plan_.mapping == Mapping::fixed     ? in_turn(stage, item)
                                  : plan_.mapping == Mapping::central ? with_idle_lane(stage)
                                                                      : by_capacity(stage, channels, now);
  if (!rank) require_a_future(stage);
  return rank;
}

void Mapper::require_a_future(std::size_t stage) const {
  const std::vector<int>&allowed = teams_[stage].allowed, &able = teams_[stage].able;
  if (std::any_of(able.begin(), able.end(), [&](int rank) { return !is_lost(rank); })) return;
  if (std::any_of(allowed.begin(), allowed.end(), [&](int rank) { return !has_joined(rank) && !is_lost(rank); }))
    return;
  const bool has_losses = std::any_of(allowed.begin(), allowed.end(), [&](int rank) { return is_lost(rank); });
  fail(name_of(plan_.stages[stage]) +
       (has_losses ? " has no rank left: the nodes of all that could run it have failed"
                   : " has only a GPU implementation, and none of its ranks has a GPU. Give it one for the CPU too"));
}

/// The turns are fixed once all the ranks have said what they have. Stages start at different ranks, so that a run of
/// one item is spread too.
std::optional<int> Mapper::in_turn(std::size_t stage, std::size_t item) const {
  const auto refuse = [&](int rank) {
    fail("the node of rank " + std::to_string(rank) + " has failed, and the static mapping has no other place for " +
         "its tasks of " + name_of(plan_.stages[stage]) + ". The mappings central and two-level run them again");
  };
  const std::vector<int>&allowed = teams_[stage].allowed, &able = teams_[stage].able;
  for (const int rank : allowed) {
    if (has_joined(rank)) continue;
    if (is_lost(rank)) refuse(rank);
    return {};
  }
  if (able.empty()) return {};
  const int rank = able[(item + stage) % able.size()];
  if (is_lost(rank)) refuse(rank);
  return rank;
}

/// A GPU before a core, and then the rank with most lanes idle.
std::optional<int> Mapper::with_idle_lane(std::size_t stage) const {
  std::optional<int> chosen;
  std::pair<Processor, int> best{cpu, 0};
  for (const int rank : teams_[stage].able) {
    const Member& member = members_[rank];
    const Processor processor = usual_processor(plan_.stages[stage], member.lanes);
    const std::pair offer{processor, member.lanes[processor] - member.held[processor]};
    if (member.is_lost || offer.second <= 0 || offer <= best) continue;
    best = offer;
    chosen = rank;
  }
  return chosen;
}

/// A rank pulls what it can do in half the horizon, and at least a task for each lane and one to follow. The other half
/// stays here, for when paces change. The task goes to the puller that would finish it first, unless that is so late
/// that the others would have to wait for it.
std::optional<int> Mapper::by_capacity(std::size_t stage, const Channels& channels, double now) const {
  if (const std::optional<int> rank = for_a_trial(stage, now)) return rank;
  constexpr double never = std::numeric_limits<double>::infinity();
  const double horizon = horizon_seconds(channels);
  std::tuple<double, double, int> best{never, never, 0};
  double soonest_of_all = never;
  for (const int rank : teams_[stage].able) {
    const Member& member = members_[rank];
    const Share& share = member.shares[stage];
    if (member.is_lost || !share.pace.is_known()) continue;
    const double backlog = backlog_seconds(member) + 1 / share.tasks_per_second;
    const double finish = std::max(backlog, share.pace.seconds());
    soonest_of_all = std::min(soonest_of_all, finish);
    if (backlog <= horizon / 2 || share.held <= sum_of(lanes_for(plan_.stages[stage], member.lanes)))
      best = std::min(best, {finish, backlog, rank});
  }
  const auto [finish, backlog, rank] = best;
  if (finish == never || finish > std::max(horizon, soonest_of_all)) return {};
  return rank;
}

/// A rank that was never measured gets a task for each lane of its usual processor, and one that has long rested gets
/// one task.
std::optional<int> Mapper::for_a_trial(std::size_t stage, double now) const {
  std::optional<int> chosen;
  int least_held = std::numeric_limits<int>::max();
  for (const int rank : teams_[stage].able) {
    const Member& member = members_[rank];
    const Share& share = member.shares[stage];
    const int trials = share.pace.is_known() ? 1 : member.lanes[usual_processor(plan_.stages[stage], member.lanes)];
    if (member.is_lost || !share.pace.is_due(now) || share.held >= trials || sum_of(member.held) >= least_held)
      continue;
    least_held = sum_of(member.held);
    chosen = rank;
  }
  return chosen;
}

double Mapper::backlog_seconds(const Member& member) const {
  double seconds = 0;
  for (const Share& share : member.shares) {
    if (share.pace.is_known()) seconds += share.held / share.tasks_per_second;
  }
  return seconds;
}

/// How long all ranks together need for the tasks that the channels have room for.
double Mapper::horizon_seconds(const Channels& channels) const {
  double seconds = 0;
  for (std::size_t stage = 0; stage < teams_.size(); ++stage) {
    double tasks_per_second = 0;
    for (const int rank : teams_[stage].able) {
      if (!is_lost(rank)) tasks_per_second += members_[rank].shares[stage].tasks_per_second;
    }
    if (tasks_per_second > 0) seconds += static_cast<double>(channels.outlook(stage)) / tasks_per_second;
  }
  return seconds;
}

}  // namespace gpuvp::dataflow
