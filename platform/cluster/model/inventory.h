#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "platform/cluster/model/node_state.h"

namespace gpuvp::platform::cluster {

/// The most of each resource that any one node of a range has free.
struct Room {
  std::int64_t milli_cpus = -1;  ///< so that nothing fits a range with no node
  Bytes memory;
  std::uint64_t gpu_types = 0;
  std::int64_t least_free_in_all = std::numeric_limits<std::int64_t>::max();
  std::uint32_t gpus = 0;
  std::uint32_t gpu_share = 0;

  bool operator==(const Room&) const = default;
  bool may_hold(const LeastNeed& need) const {
    if (milli_cpus < need.milli_cpus || memory < need.memory) return false;
    return need.gpus == 0 || (gpus >= need.gpus && gpu_share >= need.gpu_share && (gpu_types & need.gpu_types) != 0);
  }
};

/// What is free on every node, indexed so that a search passes over ranges of nodes that have no room.
class Inventory {
 public:
  /// All up, and idle.
  explicit Inventory(std::span<const Node> nodes);

  std::uint32_t size() const { return static_cast<std::uint32_t>(nodes_.size()); }
  const NodeState& operator[](std::uint32_t node) const { return nodes_[node]; }
  // Of the nodes that are up, in thousandths.
  std::int64_t free_cpus() const { return free_cpus_; }
  std::int64_t free_gpus() const { return free_gpus_; }

  /// Calls `edit(NodeState&)`.
  template <class Edit>
  void change(std::uint32_t node, Edit edit) {
    count(node, -1);
    edit(nodes_[node]);
    count(node, 1);
    index(node);
  }
  void set_up(std::uint32_t node, bool is_up);

  /// How many of its parts there is room for, up to all of them.
  std::uint32_t parts_that_fit(const Shape& shape) const;
  bool fits(const Shape& shape) const { return parts_that_fit(shape) == shape.request.parts; }
  /// False only if fewer than so many nodes have that much room.
  bool may_hold(const LeastNeed& need, std::uint32_t nodes) const;

  /// Calls `visit(node)`, in their order, for the nodes that may hold `need`, until it returns false.
  /// It passes over a range of them unless `is_promising(const Room&)`.
  template <class Promising, class Visit>
  void search(const LeastNeed& need, Promising is_promising, Visit visit) const {
    const std::vector<Room>& tree = trees_[need.gpus == 0 ? all : need.gpu_share < whole ? with_share : with_idle_gpu];
    for (std::uint32_t at = 1; at != 0;) {
      if (tree[at].may_hold(need) && is_promising(tree[at])) {
        if (at < first_leaf_) {
          at *= 2;
          continue;
        }
        if (!visit(at - first_leaf_)) return;
      }
      // On to the next range: up for as long as this is a right half, and then one to the right.
      while (at % 2 == 1) at /= 2;
      if (at != 0) ++at;
    }
  }

 private:
  // One binary tree for each of these sets of nodes, so that CPUs beside full GPUs do not lead a GPU job astray.
  enum Tree : std::uint8_t { all, with_share, with_idle_gpu, tree_count };

  void count(std::uint32_t node, std::int64_t sign);
  void index(std::uint32_t node);
  void set_leaf(Tree tree, std::uint32_t node, const Room& room);

  std::vector<NodeState> nodes_;
  std::uint32_t first_leaf_;
  std::array<std::vector<Room>, tree_count> trees_;
  std::int64_t free_cpus_ = 0;
  std::int64_t free_gpus_ = 0;
};

}  // namespace gpuvp::platform::cluster
