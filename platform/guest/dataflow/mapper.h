#pragma once

#include <optional>

#include "channels.h"
#include "pace.h"

namespace gpuvp::dataflow {

/// Decides which rank gets a task, from what rank 0 has heard of each.
class Mapper {
 public:
  Mapper(const Plan& plan, int ranks);

  void joined(int rank, const Lanes& lanes);
  void lost(int rank) { members_[rank].is_lost = true; }
  bool has_joined(int rank) const { return members_[rank].has_joined; }
  bool is_lost(int rank) const { return members_[rank].is_lost; }

  /// None if the task has to wait. Ends the job if no rank can ever take it.
  std::optional<int> choose(std::size_t stage, std::size_t item, const Channels& channels, double now) const;
  bool may_rehearse(int rank, std::size_t stage) const;
  void started(int rank, std::size_t stage) { count(rank, stage, 1); }
  /// Or was lost.
  void ended(int rank, std::size_t stage) { count(rank, stage, -1); }
  void measured(int rank, std::size_t stage, const Capacity& capacity, double now);

 private:
  /// A rank's part in one stage.
  struct Share {
    int held = 0;
    double tasks_per_second = 0;
    Pace pace;
  };

  struct Member {
    bool has_joined = false, is_lost = false;
    Lanes lanes{};
    ByProcessor<int> held{};  ///< by the tasks' usual processor
    std::vector<Share> shares;
  };

  /// The ranks of one stage.
  struct Team {
    std::vector<int> allowed;
    std::vector<int> able;  ///< those that have joined with a lane for it, lost or not, in the order of `allowed`
    bool has_measured_cores = false;
  };

  void count(int rank, std::size_t stage, int change);
  void require_a_future(std::size_t stage) const;

  std::optional<int> in_turn(std::size_t stage, std::size_t item) const;
  std::optional<int> with_idle_lane(std::size_t stage) const;
  std::optional<int> by_capacity(std::size_t stage, const Channels& channels, double now) const;
  std::optional<int> for_a_trial(std::size_t stage, double now) const;

  double backlog_seconds(const Member& member) const;
  double horizon_seconds(const Channels& channels) const;

  const Plan& plan_;
  std::vector<Member> members_;
  std::vector<Team> teams_;
};

}  // namespace gpuvp::dataflow
