#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "platform/scenario/scenario.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

inline constexpr std::uint32_t most_processes = 1024;

/// One member of `tenants` as it is written: its trace is not read yet, and its ranks have no places.
struct TenantEntry {
  Setting setting;
  TenantSpec tenant;
  std::uint32_t replicas = 1;
  std::uint32_t ranks = 1;
  std::vector<std::uint32_t> nodes;                ///< none for any
  std::optional<std::vector<std::uint32_t>> gpus;  ///< of each rank, as its node numbers them
  std::vector<std::filesystem::path> trace_files;
};

/// `hardware` has the nodes, the cores and the GPUs that the tenants may name.
std::vector<TenantEntry> read_tenants(const Setting& tenants, const std::filesystem::path& folder,
                                      const Scenario& hardware);

/// Refuses the first tenant with which they are more than `most_processes`.
void check_process_count(std::span<const TenantEntry> entries);

}  // namespace gpuvp::platform
