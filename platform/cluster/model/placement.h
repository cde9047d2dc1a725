#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>

#include "platform/cluster/model/cluster.h"

namespace gpuvp::platform::cluster {

/// Chooses where a job runs. A placement gives each node and GPU that has room a cost, and the job gets the cheapest.
/// Of those that cost the same, it gets the first.
class Placement {
 public:
  using Cost = std::int64_t;

  virtual ~Placement() = default;

  /// None if `inventory` has no room for the job.
  std::optional<Allocation> place(JobId job, const Shape& shape, const Inventory& inventory);

 protected:
  /// One part of a job, and a node that has room for it.
  struct Candidate {
    JobId job = 0;
    const Shape& shape;
    std::uint32_t node = 0;
    const NodeState& state;

    const GpuNeed& need() const { return shape.needs[state.gpu_type]; }
  };

  virtual Cost node_cost(const Candidate& candidate) = 0;
  virtual Cost gpu_cost(const Candidate& candidate, std::uint32_t gpu) = 0;
  /// No node of the range costs less. The closer this is, the fewer nodes are looked at.
  virtual Cost least_cost(const Room& /*range*/) const { return std::numeric_limits<Cost>::min(); }

  /// Adds the `count` cheapest GPUs that have room, in their order.
  void choose_gpus(const Candidate& candidate, std::uint32_t count, std::vector<Allocation::OnGpu>& chosen);

 private:
  struct Offer {
    Cost cost = 0;
    std::uint32_t number = 0;  ///< of the node or the GPU
    std::uint32_t parts = 0;

    auto operator<=>(const Offer&) const = default;
  };

  std::vector<Offer> node_offers_, gpu_offers_;  // kept for their memory
};

struct PlacementContext {
  const Workload& workload;
  const Cluster& cluster;
  Slowdowns& slowdowns;
};

struct PlacementType {
  std::string_view name;
  std::unique_ptr<Placement> (*make)(const PlacementContext& context);
};

template <class Type>
std::unique_ptr<Placement> make_placement_of(const PlacementContext& context) {
  return std::make_unique<Type>(context);
}

/// That which the study names. Throws an InputError if there is none.
std::unique_ptr<Placement> make_placement(const PlacementContext& context);

}  // namespace gpuvp::platform::cluster
