#include <algorithm>
#include <cmath>

#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {
namespace {

/// `sm_share` caps how many SMs a client holds at once. It reserves none, so shares may add up to more than 100%.
Partition cap(const GpuDescription& gpu, const SharingRequest& tenant) {
  const auto sms = static_cast<std::uint32_t>(std::lround(tenant.sm_share.value_or(1) * gpu.sms));
  return {.sms = std::clamp(sms, 1U, gpu.sms)};
}

}  // namespace

extern const PolicyType mps_policy{"mps", {"sm_share"}, make_policy<SideBySide>, cap};

}  // namespace gpuvp::models
