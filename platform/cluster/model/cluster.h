#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <unordered_map>
#include <vector>

#include "platform/cluster/model/inventory.h"
#include "platform/cluster/model/node_set.h"
#include "platform/cluster/model/slowdowns.h"

namespace gpuvp::platform::cluster {

/// No run goes on past this, so that adding two times cannot overflow.
inline constexpr LogTime end_of_time = 100 * longest_time;

/// The nodes and the jobs that run on them: what is free, how fast each job goes, and when it ends.
class Cluster {
 public:
  /// What one job has of one node.
  struct Holding {
    LogTime expected_end{};  ///< by its estimate, at its present speed; never before its true end
    Bytes memory;
    JobId job = 0;
    std::uint32_t parts = 0;
    std::uint32_t milli_cpus = 0;
    std::uint32_t gpu_share = 0;
  };
  struct Resident {
    JobId job = 0;
    Slowdowns::Kind kind = 0;
  };
  struct ExpectedEnd {
    JobId job = 0;
    LogTime time{};
  };

  Cluster(const Workload& workload, std::span<const Node> nodes, Slowdowns& slowdowns);

  LogTime now() const { return now_; }
  std::span<const Node> nodes() const { return nodes_; }
  const Inventory& free() const { return free_; }
  std::size_t running_jobs() const { return running_jobs_; }
  /// In order of their expected ends.
  std::span<const Holding> holdings(std::uint32_t node) const { return holdings_[node]; }
  /// Those of its jobs that slow each other.
  std::span<const Resident> residents(std::uint32_t node, std::uint32_t gpu) const {
    return residents_[first_gpu_[node] + gpu];
  }
  const Allocation& allocation(JobId job) const { return runs_.at(job).allocation; }
  LogTime expected_end(JobId job) const { return runs_.at(job).expected_end; }
  /// If the job started there now: its own expected end, and then those of its new neighbours.
  std::vector<ExpectedEnd> forecast(JobId job, const Allocation& allocation);
  /// From now on, each node whose state or holdings change is added to `changed`.
  void watch(NodeSet& changed) { watchers_.push_back(&changed); }

  /// The true end that comes first, and whose it is.
  std::optional<std::pair<LogTime, JobId>> next_end();
  void advance_to(LogTime time) { now_ = time; }
  /// Takes the resources for good, and starts no clock. One job may do so many times.
  void occupy(JobId job, const Allocation& allocation);
  void start(JobId job, Allocation allocation);
  /// Returns what the job had.
  Allocation stop(JobId job);
  /// A node that goes down must have no jobs.
  void set_up(std::uint32_t node, bool is_up);
  void set_slowness(std::uint32_t node, double factor);

 private:
  struct Run {
    Allocation allocation;
    LogTime since{};      ///< when its speed last changed
    LogTime work_left{};  ///< of its run time, at that moment
    double slowdown = 1;
    LogTime end{};
    LogTime expected_end{};
  };
  using End = std::pair<LogTime, JobId>;

  void add_resident(JobId job, const Allocation& allocation);
  void remove_resident(JobId job, const Allocation& allocation);
  std::vector<JobId> neighbours(JobId job, const Allocation& allocation) const;
  double slowdown_of(JobId job, const Allocation& allocation);
  LogTime work_left(const Run& run) const;
  LogTime expected_end_at(double slowdown, JobId job, LogTime work_left) const;
  void set_speed(JobId job, Run& run, double slowdown);
  void update_speed(JobId job);
  void add_holdings(JobId job, const Run& run);
  void remove_holdings(JobId job, const Run& run);
  void note_change(std::uint32_t node);

  const Workload& workload_;
  std::span<const Node> nodes_;
  Slowdowns& slowdowns_;
  LogTime now_{};
  std::size_t running_jobs_ = 0;
  Inventory free_;
  std::vector<double> slowness_;
  std::vector<std::vector<Holding>> holdings_;
  std::vector<std::size_t> first_gpu_;
  std::vector<std::vector<Resident>> residents_;
  std::unordered_map<JobId, Run> runs_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;  // with those that a change of speed has outdated
  std::vector<NodeSet*> watchers_;
};

}  // namespace gpuvp::platform::cluster
