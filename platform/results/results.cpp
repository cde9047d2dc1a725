#include "platform/results/results.h"

#include <algorithm>

namespace gpuvp::platform {

void add_kernels(TenantResult& tenant, const KernelResult& kernels) {
  const auto row = std::ranges::find(tenant.kernels, kernels.name, &KernelResult::name);
  if (row == tenant.kernels.end()) return tenant.kernels.push_back(kernels);
  row->launches += kernels.launches;
  row->time_alone += kernels.time_alone;
  if (row->profile && kernels.profile) row->profile->add(*kernels.profile);
}

}  // namespace gpuvp::platform
