#include "platform/cluster/model/placement.h"

namespace gpuvp::platform::cluster {
namespace {

/// The node with the least free, and its fullest GPUs.
class BestFit final : public Placement {
 public:
  explicit BestFit(const PlacementContext& /*context*/) {}

 private:
  Cost node_cost(const Candidate& candidate) override { return candidate.state.free_in_all(); }
  Cost gpu_cost(const Candidate& candidate, std::uint32_t gpu) override {
    return candidate.state.gpus[gpu].free_share();
  }
  Cost least_cost(const Room& range) const override { return range.least_free_in_all; }
};

}  // namespace

extern const PlacementType best_fit_placement{"best-fit", make_placement_of<BestFit>};

}  // namespace gpuvp::platform::cluster
