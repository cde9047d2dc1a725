#include "platform/cluster/model/placement.h"

namespace gpuvp::platform::cluster {
namespace {

/// The first node that has room, and its first GPUs that have.
class FirstFit final : public Placement {
 public:
  explicit FirstFit(const PlacementContext& /*context*/) {}

 private:
  Cost node_cost(const Candidate& /*candidate*/) override { return 0; }
  Cost gpu_cost(const Candidate& /*candidate*/, std::uint32_t /*gpu*/) override { return 0; }
  Cost least_cost(const Room& /*range*/) const override { return 0; }
};

}  // namespace

extern const PlacementType first_fit_placement{"first-fit", make_placement_of<FirstFit>};

}  // namespace gpuvp::platform::cluster
