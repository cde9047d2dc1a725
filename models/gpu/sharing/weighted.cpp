#include <algorithm>
#include <vector>

#include "models/gpu/sharing/turns.h"

namespace gpuvp::models {
namespace {

/// Each slice goes to the context that has had the least GPU time for its weight.
class Weighted final : public TakingTurns {
 public:
  using TakingTurns::TakingTurns;

  Decision decide(Time now, std::span<Contender> contenders) override {
    charge(now, contenders);
    return TakingTurns::decide(now, contenders);
  }

 private:
  /// Brings the accounts up to `now`, and keeps them relative to the context that is furthest behind.
  void charge(Time now, std::span<const Contender> contenders) {
    if (contenders.empty()) return;
    accounts_.resize(std::max(accounts_.size(), index(contenders.back()) + 1));
    Time least = never;
    for (const Contender& contender : contenders) {
      Account& account = accounts_[index(contender)];
      if (!account.wanted_gpu) continue;
      if (contender.grant.may_run) {
        account.lead = later_by(account.lead, from_seconds(to_seconds(now - charged_) / contender.request.weight));
      }
      least = std::min(least, account.lead);
    }
    for (const Contender& contender : contenders) {
      Account& account = accounts_[index(contender)];
      // An idle context falls back to level with the others, and saves nothing up.
      if (least != never) account.lead = std::max(Time{}, account.lead - least);
      account.wanted_gpu = contender.wants_gpu();
    }
    charged_ = now;
  }

  Rank rank(const Contender& contender, Time now) const override {
    if (!contender.wants_gpu()) return std::nullopt;
    return within_slice(contender, now) ? -1 : accounts_[index(contender)].lead.count();
  }

  static std::size_t index(const Contender& contender) { return static_cast<std::size_t>(contender.id); }

  struct Account {
    Time lead{};  ///< GPU time over weight
    bool wanted_gpu = false;
  };

  std::vector<Account> accounts_;
  Time charged_{};
};

}  // namespace

extern const PolicyType weighted_policy{"weighted", {"weight", "time_slice"}, make_policy<Weighted>};

}  // namespace gpuvp::models
