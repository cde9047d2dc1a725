#pragma once

#include <cstdint>
#include <vector>

#include "platform/cluster/model/cluster.h"

namespace gpuvp::platform::cluster {

/// What is kept for the job at the head of the queue: the earliest time at which it fits if each running job ends
/// when it is expected to, and the resources that it can then have.
class Reservation {
 public:
  Reservation(const Workload& workload, Cluster& cluster);
  Reservation(const Reservation&) = delete;

  /// Brings it up to date. The job does not fit now, and would if the nodes that are up were idle.
  void keep_for(JobId head);

  LogTime time() const { return time_; }
  /// What is free now, and will not be missed at that time.
  const Inventory& spare() const { return spare_; }
  bool is_on(std::uint32_t node) const { return reserved_[node] > 0; }

 private:
  /// How many of the head's parts a node has room for.
  struct Outlook {
    std::uint32_t now = 0;
    std::uint32_t before = 0;  ///< just before the reserved time
    std::uint32_t then = 0;

    bool operator==(const Outlook&) const = default;
  };

  bool may_have_room(std::uint32_t node, LogTime time) const;
  void release(std::uint32_t node, const Cluster::Holding& holding, NodeState& state) const;
  void find_time();
  Outlook look_ahead(std::uint32_t node);
  bool update_outlook(std::uint32_t node);
  void choose_nodes();
  void update_spare(std::uint32_t node);

  const Workload& workload_;
  const Cluster& cluster_;
  NodeSet changed_;
  const Shape* shape_ = nullptr;
  LogTime time_{};
  std::vector<Outlook> outlooks_;
  std::uint64_t parts_before_ = 0;  // the sums of those
  std::uint64_t parts_then_ = 0;
  std::vector<std::uint32_t> reserved_;  // parts, by node
  Inventory spare_;
  NodeState future_;  // kept for its memory
};

}  // namespace gpuvp::platform::cluster
