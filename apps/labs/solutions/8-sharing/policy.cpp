// The policy "mine": a frame that can still be in time goes first, and the rest goes to whoever has had least.
#include <map>

#include "models/gpu/sharing/turns.h"
#include "models/plugin/plugin.h"

using gpuvp::Time;
using namespace gpuvp::models;
using namespace std::chrono_literals;

class Mine final : public TakingTurns {
 public:
  Mine(const GpuDescription& gpu, const SharingOptions& /*options*/) : TakingTurns(gpu, {.time_slice = long_slice}) {}

  Decision decide(Time now, std::span<Contender> contenders) override {
    for (const Contender& contender : contenders) served_[contender.id] += contender.id == holder_ ? now - since_ : 0s;
    const Decision decision = TakingTurns::decide(now, contenders);
    holder_ = decision.holder;
    since_ = now;
    return decision;
  }

 private:
  static constexpr Time long_slice = 20ms;

  Rank rank(const Contender& contender, Time now) const override {
    if (!contender.wants_gpu()) return std::nullopt;
    if (contender.due != gpuvp::never && now < contender.due) return -1;
    // In whole slices, or two tenants that have had about the same would preempt each other all the time.
    return served_.at(contender.id) / long_slice;
  }

  std::map<ContextId, Time> served_;
  std::optional<ContextId> holder_;
  Time since_{};
};

GPUVP_PLUGIN(plugin) { plugin.add(PolicyType{"mine", {"deadline"}, make_policy<Mine>}); }
