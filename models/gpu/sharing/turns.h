#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {

/// The base of policies under which one context at a time has the GPU, and a change costs a context switch.
/// The lowest rank runs, and preempts any other. Equal ranks go round, a time slice each.
class TakingTurns : public SharingPolicy {
 public:
  TakingTurns(const GpuDescription& gpu, const SharingOptions& options);

  Decision decide(Time now, std::span<Contender> contenders) override;

 protected:
  /// None for a context that has nothing to run, or may not.
  using Rank = std::optional<std::int64_t>;
  virtual Rank rank(const Contender& contender, Time now) const = 0;

  Time slice() const { return slice_; }
  /// Whether the context has the GPU, or is about to, and some of its slice is left.
  bool within_slice(const Contender& contender, Time now) const { return holder_ == contender.id && now < slice_end_; }

 private:
  struct Candidate {
    ContextId id{};
    Rank rank;
    double footprint = 0;
  };

  Candidate best_rival(Time now, std::span<const Contender> contenders) const;
  /// Returns when to look again.
  Time choose_holder(Time now, std::span<const Contender> contenders);
  Time hand_over(Time now, double footprint_left, const Candidate& next);

  Time slice_;
  Time switch_time_;
  Time block_save_;
  Time block_restore_;
  Time idle_hold_;  // how long a holder that has run out of work keeps the GPU from others
  std::optional<ContextId> holder_;
  Time switch_end_{};
  Time slice_end_{};
  Time idle_since_ = never;
};

}  // namespace gpuvp::models
