#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {
namespace {

/// One proxy context runs everyone's kernels one at a time, in the order of their submission. Nothing is switched.
class Fifo final : public SharingPolicy {
 public:
  Fifo(const GpuDescription& gpu, const SharingOptions& /*options*/) : kernel_gap_(gpu.kernel_gap) {}

  Decision decide(Time /*now*/, std::span<Contender> contenders) override {
    Contender* first = nullptr;
    bool busy = false;
    for (Contender& contender : contenders) {
      contender.grant = {.kernel_limit = 0, .start_delay = kernel_gap_};
      busy = busy || contender.admitted > 0;
      if (contender.waiting == 0) continue;
      if (first == nullptr || contender.first_ticket < first->first_ticket) first = &contender;
    }
    if (first != nullptr && !busy) first->grant.kernel_limit = 1;
    return {};
  }

 private:
  Time kernel_gap_;
};

}  // namespace

extern const PolicyType fifo_policy{"fifo", {}, make_policy<Fifo>};

}  // namespace gpuvp::models
