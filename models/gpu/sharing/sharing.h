#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "models/gpu/description.h"

namespace gpuvp::models {

struct PolicyType;

/// How one GPU is shared: the scenario's `gpu.sharing`, `gpu.time_slice` and `gpu.permits`.
struct SharingOptions {
  std::string policy = "time-slice";
  std::optional<Time> time_slice;  ///< the description's if there is none
  std::uint32_t permits = 1;
  std::shared_ptr<const PolicyType> own_policy;  ///< a user's, in place of the built-in one that `policy` names
};

/// What one tenant asks of the policy. The fields are the scenario's keys.
struct SharingRequest {
  std::string tenant;
  std::optional<double> sm_share;  ///< above 0, and at most 1
  std::string mig;                 ///< a profile's name, or empty
  double weight = 1;
  int priority = 0;              ///< higher goes first
  std::optional<Time> deadline;  ///< of each request, from its arrival
  std::optional<Bytes> gpu_memory;
};

std::vector<std::string_view> sharing_policy_names();

/// Whether the policy heeds `key`, which is one of time_slice, permits, sm_share, mig, weight, priority and deadline.
bool policy_uses(const SharingOptions& options, std::string_view key);

/// The SMs of a green context that asks for this share: whole steps, and at least one.
std::uint32_t green_context_sms(const GpuDescription& gpu, double share);

/// Throws an InputError with the reason if `tenants` cannot be on one GPU together: an unknown policy, an impossible
/// MIG layout, green contexts or `gpu_memory` that do not fit. The caller adds the place.
void check_sharing(const GpuDescription& gpu, const SharingOptions& options, std::span<const SharingRequest> tenants);

/// The same check. It returns `tenants` with a green context or a MIG profile for each that needs one and names none.
std::vector<SharingRequest> plan_sharing(const GpuDescription& gpu, const SharingOptions& options,
                                         std::span<const SharingRequest> tenants);

/// The part of a GPU that one tenant can use.
struct Partition {
  std::uint32_t sms = 0;
  bool reserved = false;                  ///< whether those SMs are its alone
  std::optional<Bytes> memory;            ///< none if it draws on the memory that all share
  std::optional<double> bandwidth_share;  ///< of the memory system, likewise
};

/// What cudaGetDeviceProperties and cudaMalloc go by, for a tenant from `plan_sharing`.
Partition partition_of(const GpuDescription& gpu, const SharingOptions& options, const SharingRequest& tenant);

}  // namespace gpuvp::models
