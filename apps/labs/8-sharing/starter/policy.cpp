// The policy "mine". So far it is plain time-slicing.
#include "models/gpu/sharing/turns.h"
#include "models/plugin/plugin.h"

using gpuvp::Time;
using namespace gpuvp::models;
using namespace std::chrono_literals;

/// One tenant at a time has the GPU. The lowest rank runs, and preempts any other at once. Equal ranks go round, a time
/// slice each. Every change of hands costs a context switch.
class Mine final : public TakingTurns {
 public:
  Mine(const GpuDescription& gpu, const SharingOptions& /*options*/) : TakingTurns(gpu, {.time_slice = 2090us}) {}

  /// Called whenever a tenant's state changes, and when a slice or a switch ends.
  Decision decide(Time now, std::span<Contender> contenders) override {
    // This is the place for book-keeping. The decision says who is the `holder` from now on.
    return TakingTurns::decide(now, contenders);
  }

 private:
  /// None for a tenant that has nothing to run.
  Rank rank(const Contender& contender, Time /*now*/) const override {
    return contender.wants_gpu() ? Rank{0} : std::nullopt;
  }
};

GPUVP_PLUGIN(plugin) { plugin.add(PolicyType{"mine", {"deadline"}, make_policy<Mine>}); }
