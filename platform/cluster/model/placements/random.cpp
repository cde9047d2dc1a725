#include "base/random.h"

#include "platform/cluster/model/placement.h"

namespace gpuvp::platform::cluster {
namespace {

/// Any node that has room, and any of its GPUs that have, each as likely as the others.
class Random final : public Placement {
 public:
  explicit Random(const PlacementContext& context) : random_(context.workload.study().seed, "placement") {}

 private:
  Cost node_cost(const Candidate& /*candidate*/) override { return static_cast<Cost>(random_.next()); }
  Cost gpu_cost(const Candidate& /*candidate*/, std::uint32_t /*gpu*/) override {
    return static_cast<Cost>(random_.next());
  }

  RandomStream random_;
};

}  // namespace

extern const PlacementType random_placement{"random", make_placement_of<Random>};

}  // namespace gpuvp::platform::cluster
