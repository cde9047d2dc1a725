#include <algorithm>
#include <vector>

#include "base/scaled_time.h"
#include "models/gpu/sharing/turns.h"

namespace gpuvp::models {
namespace {

/// An idle context saves up no more than this many of the others' slices. With none, one that pauses between its steps
/// would lose its share at every pause.
constexpr int most_slices_saved = 3;

/// Each slice goes to the context that has had the least GPU time for its weight.
class Weighted final : public TakingTurns {
 public:
  using TakingTurns::TakingTurns;

  Decision decide(Time now, std::span<Contender> contenders) override {
    charge(now, contenders);
    return TakingTurns::decide(now, contenders);
  }

 private:
  struct Account {
    Time lead{};  ///< GPU time over weight, from that of the busy context that is furthest behind
    bool wanted_gpu = false;
  };

  static std::size_t index(const Contender& contender) { return static_cast<std::size_t>(contender.id); }
  /// The bound keeps sums in range, whatever the weights.
  static Time weighed(Time time, const Contender& contender) {
    return std::min<Time>(scaled(time, 1 / contender.request.weight), 24h);
  }

  void charge(Time now, std::span<const Contender> contenders) {
    if (contenders.empty()) return;
    accounts_.resize(std::max(accounts_.size(), index(contenders.back()) + 1));
    Time least = never;
    Time most_saved{};
    for (const Contender& contender : contenders) {
      Account& account = accounts_[index(contender)];
      if (!account.wanted_gpu) continue;
      if (contender.grant.may_run) account.lead += weighed(now - charged_, contender);
      least = std::min(least, account.lead);
      most_saved = std::max(most_saved, most_slices_saved * weighed(slice(), contender));
    }
    for (const Contender& contender : contenders) {
      Account& account = accounts_[index(contender)];
      if (least != never) account.lead = std::max(-most_saved, account.lead - least);
      account.wanted_gpu = contender.wants_gpu();
    }
    charged_ = now;
  }

  /// Within its slice, the holder gives way only to a context that is more than that slice behind.
  Rank rank(const Contender& contender, Time now) const override {
    if (!contender.wants_gpu()) return std::nullopt;
    const Time allowance = within_slice(contender, now) ? weighed(slice(), contender) : Time{};
    return (accounts_[index(contender)].lead - allowance).count();
  }

  std::vector<Account> accounts_;
  Time charged_{};
};

}  // namespace

extern const PolicyType weighted_policy{"weighted", {"weight", "time_slice"}, make_policy<Weighted>};

}  // namespace gpuvp::models
