#include "models/gpu/sharing/turns.h"

namespace gpuvp::models {
namespace {

/// The request that is due first runs, at once. Tenants without a deadline share the time that is left.
class EarliestDeadlineFirst final : public TakingTurns {
 public:
  using TakingTurns::TakingTurns;

 private:
  Rank rank(const Contender& contender, Time /*now*/) const override {
    return contender.wants_gpu() ? Rank{contender.due.count()} : std::nullopt;
  }
};

}  // namespace

extern const PolicyType edf_policy{"edf", {"deadline", "time_slice"}, make_policy<EarliestDeadlineFirst>};

}  // namespace gpuvp::models
