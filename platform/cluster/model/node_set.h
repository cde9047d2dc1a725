#pragma once

#include <cstdint>
#include <vector>

namespace gpuvp::platform::cluster {

/// Some of a cluster's nodes, in the order in which they were added.
class NodeSet {
 public:
  explicit NodeSet(std::uint32_t nodes) : has_(nodes) {}

  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }
  bool empty() const { return members_.empty(); }

  void add(std::uint32_t node) {
    if (!has_[node]) members_.push_back(node);
    has_[node] = true;
  }
  void clear() {
    for (const std::uint32_t node : members_) has_[node] = false;
    members_.clear();
  }

 private:
  std::vector<bool> has_;
  std::vector<std::uint32_t> members_;
};

}  // namespace gpuvp::platform::cluster
