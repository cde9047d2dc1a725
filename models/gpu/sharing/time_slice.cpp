#include "models/gpu/sharing/turns.h"

namespace gpuvp::models {
namespace {

/// What the driver does with plain processes: those with work go round.
class TimeSlice final : public TakingTurns {
 public:
  using TakingTurns::TakingTurns;

 private:
  Rank rank(const Contender& contender, Time /*now*/) const override {
    return contender.wants_gpu() ? Rank{0} : std::nullopt;
  }
};

}  // namespace

extern const PolicyType time_slice_policy{"time-slice", {"time_slice"}, make_policy<TimeSlice>};

}  // namespace gpuvp::models
