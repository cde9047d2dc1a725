#include "platform/cluster/model/workload.h"

#include <algorithm>
#include <numeric>

#include "base/lower_case.h"

namespace gpuvp::platform::cluster {
namespace {

/// Clears what plays no part, so that like requests are equal.
Request normalised(Request request) {
  if (request.gpus == 0) request.gpu_types = request.mig = none;
  if (request.gpus == 0 || request.mig != none) request.gpu_share = whole;
  if (request.parts == 1 || request.gpu_share < whole || request.mig != none) request.parts_share_nodes = false;
  return request;
}

GpuNeed slice(const models::GpuDescription& card, const models::MigProfile& profile) {
  if (profile.slots == card.mig_slots) return {whole};
  return {static_cast<std::uint16_t>(whole * profile.slots / card.mig_slots), &profile, &card};
}

GpuNeed named_slice(const std::string& name, const GpuType& type) {
  if (!type.description) return {};
  const auto& profiles = type.description->mig_profiles;
  const auto profile = std::ranges::find(profiles, lower_case(name), &models::MigProfile::name);
  if (profile == profiles.end()) return {};
  return type.sharing.policy == "exclusive" ? GpuNeed{whole} : slice(*type.description, *profile);
}

/// The smallest slice with that share of the card's memory.
GpuNeed covering_slice(std::uint32_t share, const GpuType& type) {
  if (!type.description) return {whole};
  const models::MigProfile* best = nullptr;
  for (const models::MigProfile& profile : type.description->mig_profiles) {
    if (whole * profile.slots < share * type.description->mig_slots) continue;
    if (best == nullptr || std::tie(profile.slots, profile.sms) < std::tie(best->slots, best->sms)) best = &profile;
  }
  return best != nullptr ? slice(*type.description, *best) : GpuNeed{whole};
}

/// No less than the SMs that a green context of that share gets.
std::uint32_t green_share(std::uint32_t share, const models::GpuDescription& card) {
  const std::uint32_t sms = models::green_context_sms(card, static_cast<double>(share) / whole);
  const auto least = static_cast<std::uint32_t>(divide_up(std::uint64_t{whole} * card.green_context_sm_step, card.sms));
  return std::min(whole, std::max({share, whole * sms / card.sms, least}));
}

bool accepts_type(const JobLog& log, const Request& request, const GpuType& type) {
  const auto is_its_name = [&](const std::string& name) { return lower_case(name) == lower_case(type.name); };
  return request.gpu_types == none || std::ranges::any_of(log.gpu_type_lists[request.gpu_types], is_its_name);
}

GpuNeed need_of(const JobLog& log, const Request& request, const GpuType& type) {
  if (!accepts_type(log, request, type)) return {};
  if (request.mig != none) return named_slice(log.mig_profiles[request.mig], type);
  if (type.sharing.policy == "exclusive") return {whole};
  if (type.sharing.policy == "mig") return covering_slice(request.gpu_share, type);
  const bool comes_in_steps = type.sharing.policy == "green-context" && type.description;
  return {static_cast<std::uint16_t>(comes_in_steps ? green_share(request.gpu_share, *type.description)
                                                    : request.gpu_share)};
}

LeastNeed least_need(const Request& request, std::span<const GpuNeed> needs) {
  LeastNeed least{.memory = request.memory,
                  .milli_cpus = request.milli_cpus,
                  .gpus = static_cast<std::uint16_t>(std::min(request.gpus, most_gpus_per_node + 1)),
                  .gpu_share = whole};
  for (std::uint32_t type = 0; type < needs.size(); ++type) {
    if (needs[type].share == 0) continue;
    least.gpu_types |= type_bit(type);
    least.gpu_share = std::min(least.gpu_share, needs[type].share);
  }
  return least;
}

}  // namespace

Workload::Workload(const Study& study) : study_(study) {
  const std::vector<Job>& jobs = study.log.jobs;
  std::vector<std::uint32_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return jobs[index].submit; });

  std::map<Request, std::uint32_t> known;
  entries_.reserve(jobs.size());
  for (const std::uint32_t index : order) {
    const auto [shape, is_new] = known.try_emplace(normalised(jobs[index].request), shapes_.size());
    if (is_new) add_shape(shape->first);
    entries_.push_back({index, shape->second});
  }
}

void Workload::add_shape(const Request& request) {
  std::vector<GpuNeed>& needs = needs_[{request.gpu_types, request.mig, request.gpu_share}];
  if (needs.empty()) {
    for (const GpuType& type : study_.gpu_types) needs.push_back(need_of(study_.log, request, type));
  }
  shapes_.push_back({static_cast<std::uint32_t>(shapes_.size()), request, needs, least_need(request, needs)});
}

}  // namespace gpuvp::platform::cluster
