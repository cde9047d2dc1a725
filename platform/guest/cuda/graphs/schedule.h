#pragma once

#include <cstddef>
#include <vector>

#include "platform/guest/cuda/graphs/graph.h"

namespace gpuvp::guest {

/// A graph, its child graphs included, as work for a few streams. It follows from the graph's shape alone.
struct Schedule {
  /// What becomes a stream at each launch.
  struct Lane {
    Context* context = nullptr;
    std::size_t number = 0;  ///< among the lanes on its GPU
  };

  struct Step {
    Node* node = nullptr;  ///< a child graph has its node's step before its own, and again after them
    std::size_t lane = 0;
    std::vector<std::size_t> awaited;  ///< steps of other lanes
  };

  std::vector<Lane> lanes;
  std::vector<Step> steps;  ///< each after those that it depends on
};

/// Throws if the graph has a cycle.
Schedule make_schedule(const Graph& graph);

}  // namespace gpuvp::guest
