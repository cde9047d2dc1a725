#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "platform/scenario/scenario.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

/// One member of `tenants` as it is written: its trace is not read yet, and it has only the GPUs that it names.
struct TenantEntry {
  Setting setting;
  TenantSpec tenant;
  std::uint32_t replicas = 1;
};

/// `node` has the cores and the GPUs that the tenants may name.
std::vector<TenantEntry> read_tenants(const Setting& tenants, const std::filesystem::path& folder,
                                      const Scenario& node);

}  // namespace gpuvp::platform
