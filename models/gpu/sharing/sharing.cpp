#include "models/gpu/sharing/sharing.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/choices.h"
#include "base/error.h"
#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {

extern const PolicyType time_slice_policy, mps_policy, green_context_policy, mig_policy, exclusive_policy, mutex_policy,
    fifo_policy, priority_policy, weighted_policy, edf_policy;

namespace {

constexpr const PolicyType* policies[] = {
    &time_slice_policy, &mps_policy,  &green_context_policy, &mig_policy,      &exclusive_policy,
    &mutex_policy,      &fifo_policy, &priority_policy,      &weighted_policy, &edf_policy,
};

void check_values(const SharingOptions& options, std::span<const SharingRequest> tenants) {
  if (options.time_slice && *options.time_slice <= Time{}) throw InputError("time_slice must be more than zero");
  if (options.permits == 0) throw InputError("permits must be at least 1");
  for (const SharingRequest& tenant : tenants) {
    if (tenant.sm_share && !(*tenant.sm_share > 0 && *tenant.sm_share <= 1)) {
      throw InputError(fmt::format("tenant \"{}\": sm_share must be above 0% and at most 100%", tenant.tenant));
    }
    if (!(tenant.weight > 0)) {
      throw InputError(fmt::format("tenant \"{}\": weight must be more than zero", tenant.tenant));
    }
  }
}

void check_memory(const GpuDescription& gpu, const SharingOptions& options, std::span<const SharingRequest> tenants) {
  Bytes total;
  std::string parts;
  for (const SharingRequest& tenant : tenants) {
    if (!tenant.gpu_memory) continue;
    const std::optional<Bytes> own = partition_of(gpu, options, tenant).memory;
    if (own && tenant.gpu_memory > own) {
      throw InputError(fmt::format(
          "tenant \"{}\" holds {} of gpu_memory, which does not fit the {} of a {} instance. Choose a larger profile",
          tenant.tenant, to_text(*tenant.gpu_memory), to_text(*own), tenant.mig));
    }
    total += *tenant.gpu_memory;
    parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", tenant.tenant, to_text(*tenant.gpu_memory));
    if (total > gpu.memory) {
      throw InputError(fmt::format(
          "the tenants' gpu_memory ({}) does not fit the {} of one {}. Move a tenant to another GPU, or choose a "
          "larger gpu.model",
          parts, to_text(gpu.memory), gpu.name));
    }
  }
}

}  // namespace

std::vector<std::string_view> sharing_policy_names() {
  std::vector<std::string_view> names;
  for (const PolicyType* policy : policies) names.push_back(policy->name);
  return names;
}

const PolicyType& find_policy(const SharingOptions& options) {
  if (options.own_policy) return *options.own_policy;
  for (const PolicyType* policy : policies) {
    if (policy->name == options.policy) return *policy;
  }
  throw InputError(unknown_choice("policy", options.policy, sharing_policy_names()));
}

bool policy_uses(const SharingOptions& options, std::string_view key) {
  return std::ranges::count(find_policy(options).keys, key) > 0;
}

std::vector<SharingRequest> plan_sharing(const GpuDescription& gpu, const SharingOptions& options,
                                         std::span<const SharingRequest> tenants) {
  const PolicyType& policy = find_policy(options);
  check_values(options, tenants);
  std::vector<SharingRequest> planned(tenants.begin(), tenants.end());
  if (policy.plan != nullptr) policy.plan(gpu, planned);
  check_memory(gpu, options, planned);
  return planned;
}

void check_sharing(const GpuDescription& gpu, const SharingOptions& options, std::span<const SharingRequest> tenants) {
  plan_sharing(gpu, options, tenants);
}

Partition partition_of(const GpuDescription& gpu, const SharingOptions& options, const SharingRequest& tenant) {
  const PolicyType& policy = find_policy(options);
  return policy.partition != nullptr ? policy.partition(gpu, tenant) : Partition{.sms = gpu.sms};
}

}  // namespace gpuvp::models
