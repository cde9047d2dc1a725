#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {

std::uint32_t green_context_sms(const GpuDescription& gpu, double share) {
  const auto asked = static_cast<std::uint32_t>(std::lround(share * gpu.sms));
  const std::uint32_t step = gpu.green_context_sm_step;
  return asked >= gpu.sms ? gpu.sms : std::min(gpu.sms, std::max(step, asked / step * step));
}

namespace {

/// A green context has SMs of its own, and shares the memory system.
Partition reserve(const GpuDescription& gpu, const SharingRequest& tenant) {
  return {.sms = green_context_sms(gpu, tenant.sm_share.value_or(1)), .reserved = true};
}

/// Tenants that ask for no share get equal parts of the rest.
void plan(const GpuDescription& gpu, std::span<SharingRequest> tenants) {
  std::uint32_t rest = gpu.sms;
  std::uint32_t undecided = 0;
  for (const SharingRequest& tenant : tenants) {
    if (tenant.sm_share) rest -= std::min(rest, reserve(gpu, tenant).sms);
    if (!tenant.sm_share) ++undecided;
  }
  std::uint64_t total = 0;
  std::string parts;
  for (SharingRequest& tenant : tenants) {
    if (!tenant.sm_share) {
      const std::uint32_t part = std::max(1U, rest / undecided);
      tenant.sm_share = static_cast<double>(part) / gpu.sms;
    }
    const std::uint32_t sms = reserve(gpu, tenant).sms;
    total += sms;
    parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", tenant.tenant, sms);
  }
  if (total <= gpu.sms) return;
  throw InputError(fmt::format(
      "the green contexts need {} SMs ({}), and the {} has {}. They cannot overlap, and come in multiples of {}: "
      "lower an sm_share, or use mps",
      total, parts, gpu.name, gpu.sms, gpu.green_context_sm_step));
}

}  // namespace

extern const PolicyType green_context_policy{"green-context", {"sm_share"}, make_policy<SideBySide>, reserve, plan};

}  // namespace gpuvp::models
