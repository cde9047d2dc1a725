#include "platform/cluster/model/slowdowns.h"

#include <algorithm>

namespace gpuvp::platform::cluster {
namespace {

/// Under the others, MPS among them, a fraction only says how many jobs a GPU admits.
bool heeds_shares(const GpuType& type) {
  return type.sharing.policy == "green-context" || models::policy_uses(type.sharing, "weight");
}

}  // namespace

std::optional<Slowdowns::Kind> Slowdowns::kind_of(JobId job, std::uint32_t gpu_type) {
  const std::uint32_t trace = workload_.job(job).trace;
  const Shape& shape = workload_.shape(job);
  const GpuNeed& need = shape.needs[gpu_type];
  const GpuType& type = workload_.study().gpu_types[gpu_type];
  if (trace == none || need.share == whole || !type.description) return std::nullopt;

  Sharer sharer{gpu_type, trace};
  if (need.profile != nullptr) {
    sharer.profile = static_cast<std::uint32_t>(need.profile - need.card->mig_profiles.data());
    sharer.logged_on_slice = shape.request.mig != none;
  } else if (heeds_shares(type)) {
    sharer.share = need.share;
  }
  const auto [kind, is_new] = kinds_.try_emplace(sharer, sharers_.size());
  if (is_new) sharers_.push_back(sharer);
  return kind->second;
}

double Slowdowns::of(Kind member, std::vector<Kind> mix) {
  const Sharer& own = sharers_[member];
  const bool runs_as_logged = own.profile == none ? own.share == whole : own.logged_on_slice;
  if (mix.size() == 1 && runs_as_logged) return 1;

  // By value, so that a mix is simulated alike whichever of its members came first in the log.
  std::ranges::sort(mix, {}, [&](Kind kind) -> const Sharer& { return sharers_[kind]; });
  auto known = mixes_.find(mix);
  if (known == mixes_.end()) {
    std::vector<Sharer> sharers;
    for (const Kind kind : mix) sharers.push_back(sharers_[kind]);
    known = mixes_.emplace(mix, model_.slowdowns(sharers)).first;
  }
  // Jobs of one kind get the mean of their speeds.
  double speed = 0;
  for (std::size_t index = 0; index < mix.size(); ++index) speed += mix[index] == member ? 1 / known->second[index] : 0;
  return std::max(1.0, static_cast<double>(std::ranges::count(mix, member)) / speed);
}

}  // namespace gpuvp::platform::cluster
