#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/choices.h"
#include "base/error.h"
#include "models/gpu/sharing/policy.h"

namespace gpuvp::models {
namespace {

using Layout = std::vector<const MigProfile*>;

const MigProfile& find_profile(const GpuDescription& gpu, const SharingRequest& tenant) {
  std::vector<std::string_view> names;
  for (const MigProfile& profile : gpu.mig_profiles) {
    if (profile.name == tenant.mig) return profile;
    names.push_back(profile.name);
  }
  throw InputError(fmt::format("tenant \"{}\": {}", tenant.tenant, unknown_choice("MIG profile", tenant.mig, names)));
}

/// An instance has SMs, memory and memory bandwidth of its own.
Partition instance(const GpuDescription& gpu, const SharingRequest& tenant) {
  if (tenant.mig.empty()) return {.sms = gpu.sms};
  const MigProfile& profile = find_profile(gpu, tenant);
  return {profile.sms, true, profile.memory, static_cast<double>(profile.slots) / gpu.mig_slots};
}

/// Whether each instance can begin at one of its profile's starts, with no slot taken twice.
bool can_place(const GpuDescription& gpu, const Layout& layout) {
  std::vector<std::uint32_t> ways{0};  // each a mask of the slots taken so far
  std::uint64_t sms = 0;
  for (const MigProfile* profile : layout) {
    std::vector<std::uint32_t> longer;
    for (const std::uint32_t taken : ways) {
      for (const std::uint32_t start : profile->starts) {
        const std::uint32_t slots = ((1U << profile->slots) - 1) << start;
        if ((taken & slots) == 0) longer.push_back(taken | slots);
      }
    }
    std::ranges::sort(longer);
    ways.assign(longer.begin(), std::unique(longer.begin(), longer.end()));
    sms += profile->sms;
  }
  return !ways.empty() && sms <= gpu.sms;
}

Layout layout_of(const GpuDescription& gpu, std::span<const SharingRequest> tenants, const MigProfile& otherwise) {
  Layout layout;
  for (const SharingRequest& tenant : tenants) {
    layout.push_back(tenant.mig.empty() ? &otherwise : &find_profile(gpu, tenant));
  }
  return layout;
}

std::string why_not(const GpuDescription& gpu, const Layout& layout) {
  std::string instances;
  for (const MigProfile* profile : layout) instances += (instances.empty() ? "" : " + ") + profile->name;
  std::string rules;
  for (const MigProfile& profile : gpu.mig_profiles) {
    if (std::ranges::find(layout, &profile) == layout.end()) continue;
    rules += fmt::format("; {} takes {} of the slots and {} SMs, and can start at slot ", profile.name, profile.slots,
                         profile.sms);
    for (const std::uint32_t& start : profile.starts) {
      rules += fmt::format("{}{}", &start == profile.starts.data() ? "" : "/", start);
    }
  }
  return fmt::format(
      "the MIG instances {} do not fit on one {}. It has {} slots and {} SMs{}. Choose smaller profiles, or add a GPU",
      instances, gpu.name, gpu.mig_slots, gpu.sms, rules);
}

/// Tenants that name no profile all get the largest that fits.
void plan(const GpuDescription& gpu, std::span<SharingRequest> tenants) {
  if (gpu.mig_profiles.empty()) {
    throw InputError(fmt::format("the {} has no MIG. Use green-context or mps, or another gpu.model", gpu.name));
  }
  const MigProfile* largest = nullptr;
  for (const MigProfile& profile : gpu.mig_profiles) {
    if (largest != nullptr && profile.sms <= largest->sms) continue;
    if (can_place(gpu, layout_of(gpu, tenants, profile))) largest = &profile;
  }
  if (largest == nullptr) throw InputError(why_not(gpu, layout_of(gpu, tenants, gpu.mig_profiles.front())));
  for (SharingRequest& tenant : tenants) {
    if (tenant.mig.empty()) tenant.mig = largest->name;
  }
}

}  // namespace

extern const PolicyType mig_policy{"mig", {"mig"}, make_policy<SideBySide>, instance, plan};

}  // namespace gpuvp::models
