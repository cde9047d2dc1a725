#include "models/gpu/sharing/turns.h"

namespace gpuvp::models {
namespace {

/// The highest priority with work runs, at once.
class Priority final : public TakingTurns {
 public:
  using TakingTurns::TakingTurns;

 private:
  Rank rank(const Contender& contender, Time /*now*/) const override {
    return contender.wants_gpu() ? Rank{-std::int64_t{contender.request.priority}} : std::nullopt;
  }
};

}  // namespace

extern const PolicyType priority_policy{"priority", {"priority", "time_slice"}, make_policy<Priority>};

}  // namespace gpuvp::models
