// A plugin with one sharing policy. A scenario takes it with: plugins: [fewest_kernels.cpp], gpu: {sharing: fewest}
#include "models/gpu/sharing/turns.h"
#include "models/plugin/plugin.h"

using namespace gpuvp::models;

class FewestKernels final : public TakingTurns {
 public:
  using TakingTurns::TakingTurns;

 private:
  Rank rank(const Contender& contender, gpuvp::Time /*now*/) const override {
    return contender.wants_gpu() ? Rank{contender.waiting + contender.admitted} : std::nullopt;
  }
};

GPUVP_PLUGIN(plugin) { plugin.add(PolicyType{"fewest", {"time_slice"}, make_policy<FewestKernels>}); }
