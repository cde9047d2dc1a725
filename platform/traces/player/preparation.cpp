#include "platform/traces/player/preparation.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "platform/scenario/gpu_description.h"
#include "platform/traces/player/other_cards.h"
#include "platform/traces/player/step_time.h"

namespace gpuvp::platform {
namespace {

std::string scaling_notice(const std::string& file, const TraceGpu& recorded, const RecordingCard& card,
                           const models::GpuDescription& target) {
  std::string origin = recorded.name.empty() ? "an unnamed card" : "the " + recorded.name;
  if (card.match == RecordingCard::Match::similar) {
    origin += fmt::format(", which has no description and is taken for the {} with {} SMs", card.description.name,
                          card.description.sms);
  }
  return fmt::format("{} was taken on {}. Its GPU times are scaled to the {} by peak rates, so they are estimates",
                     file, origin, target.name);
}

Replay prepare_replay(const TraceSpec& spec, std::span<const models::GpuDescription* const> targets,
                      std::vector<std::string>& notices) {
  const std::string file = spec.path.filename().string();
  std::vector<models::GpuDescription> known;
  for (const std::string_view name : builtin_gpu_names()) known.push_back(builtin_gpu(name));
  std::vector<RecordingCard> cards;
  for (const TraceGpu& gpu : spec.trace->gpus) cards.push_back(identify_card(gpu, known, *targets[cards.size()]));

  Replay replay = make_replay(spec.trace, cards.front().description);
  if (spec.step_time) {
    const Time reached = fit_step_time(replay, cards.front().description, *spec.step_time);
    if (std::chrono::abs(reached - *spec.step_time) > *spec.step_time / 50) {
      notices.push_back(fmt::format(
          "{} cannot be fitted to a step_time of {}, which scales the host's work and not the GPU's. Its steps take {}",
          file, to_text(*spec.step_time), to_text(reached)));
    }
  }

  for (std::uint32_t gpu = 0; gpu < cards.size(); ++gpu) {
    const models::GpuDescription& target = *targets[gpu];
    if (cards[gpu].match == RecordingCard::Match::none) {
      notices.push_back(fmt::format("{} does not say which GPU it was taken on. Its times are not scaled to the {}",
                                    file, target.name));
    } else if (!runs_alike(cards[gpu].description, target)) {
      scale_to_card(replay, gpu, cards[gpu].description, target);
      notices.push_back(scaling_notice(file, spec.trace->gpus[gpu], cards[gpu], target));
    }
  }
  return replay;
}

/// As replicas do.
bool replay_alike(const Scenario& scenario, const TenantSpec& a, const TenantSpec& b) {
  const auto& first = std::get<TraceSpec>(a.work);
  const auto* second = std::get_if<TraceSpec>(&b.work);
  return second != nullptr && first.trace == second->trace && first.step_time == second->step_time &&
         std::ranges::equal(a.ranks.front().gpus, b.ranks.front().gpus, [&](std::uint32_t one, std::uint32_t other) {
           return runs_alike(scenario.gpus[one].description, scenario.gpus[other].description);
         });
}

}  // namespace

std::map<std::string, std::shared_ptr<const Replay>> prepare_replays(const Scenario& scenario,
                                                                     std::vector<std::string>& notices) {
  std::map<std::string, std::shared_ptr<const Replay>> replays;
  for (const TenantSpec& tenant : scenario.tenants) {
    const auto* spec = std::get_if<TraceSpec>(&tenant.work);
    if (spec == nullptr) continue;
    const TenantSpec& first = *std::ranges::find_if(
        scenario.tenants, [&](const TenantSpec& other) { return replay_alike(scenario, tenant, other); });
    if (&first != &tenant) {
      replays[tenant.name] = replays.at(first.name);
      continue;
    }
    std::vector<const models::GpuDescription*> targets;
    for (const std::uint32_t gpu : tenant.ranks.front().gpus) targets.push_back(&scenario.gpus[gpu].description);
    std::vector<std::string> own;
    replays[tenant.name] = std::make_shared<Replay>(prepare_replay(*spec, targets, own));
    for (const std::string& notice : own) {
      if (std::ranges::find(notices, notice) == notices.end()) notices.push_back(notice);
    }
  }
  return replays;
}

}  // namespace gpuvp::platform
