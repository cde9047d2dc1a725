#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {
namespace {

/// The oldest context has the GPU and its copy engines until it closes, whether it uses them or not.
class Exclusive final : public SharingPolicy {
 public:
  Exclusive(const GpuDescription& /*gpu*/, const SharingOptions& /*options*/) {}

  Decision decide(Time /*now*/, std::span<Contender> contenders) override {
    if (contenders.empty()) return {};
    for (Contender& contender : contenders) contender.grant = {.may_run = false, .may_copy = false};
    contenders.front().grant = {};
    return {.holder = contenders.front().id};
  }
};

}  // namespace

extern const PolicyType exclusive_policy{"exclusive", {}, make_policy<Exclusive>};

}  // namespace gpuvp::models
