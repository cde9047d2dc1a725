#include "models/gpu/sharing/turns.h"

namespace gpuvp::models {
namespace {

/// A tenant takes one of the permits before each launch, first come first served, and returns it when the kernel ends.
/// Tenants keep their own contexts, so those that hold a permit are time-sliced.
class Mutex final : public TakingTurns {
 public:
  Mutex(const GpuDescription& gpu, const SharingOptions& options)
      : TakingTurns(gpu, options), permits_(options.permits), launch_latency_(gpu.launch_latency) {}

  Decision decide(Time now, std::span<Contender> contenders) override {
    std::uint32_t free_permits = permits_;
    for (Contender& contender : contenders) {
      contender.grant.kernel_limit = contender.admitted;
      contender.grant.start_delay = launch_latency_;
      free_permits -= contender.admitted;
    }
    for (; free_permits > 0; --free_permits) {
      Contender* next = longest_waiting(contenders);
      if (next == nullptr) break;
      next->grant.kernel_limit = 1;
    }
    return TakingTurns::decide(now, contenders);
  }

 private:
  static Contender* longest_waiting(std::span<Contender> contenders) {
    Contender* longest = nullptr;
    for (Contender& contender : contenders) {
      if (contender.waiting == 0 || has_permit(contender)) continue;
      if (longest == nullptr || contender.waiting_since < longest->waiting_since) longest = &contender;
    }
    return longest;
  }

  static bool has_permit(const Contender& contender) { return contender.grant.kernel_limit > 0; }

  Rank rank(const Contender& contender, Time /*now*/) const override {
    return has_permit(contender) ? Rank{0} : std::nullopt;
  }

  std::uint32_t permits_;
  Time launch_latency_;
};

}  // namespace

extern const PolicyType mutex_policy{"mutex", {"permits", "time_slice"}, make_policy<Mutex>};

}  // namespace gpuvp::models
