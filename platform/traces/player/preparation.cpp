#include "platform/traces/player/preparation.h"

#include <fmt/core.h>

#include <vector>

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

}  // namespace

Replay prepare_replay(const TraceSpec& spec, std::span<const models::GpuDescription* const> targets,
                      EventSink& events) {
  const std::string file = spec.path.filename().string();
  std::vector<models::GpuDescription> known;
  for (const std::string_view name : builtin_gpu_names()) known.push_back(builtin_gpu(name));
  std::vector<RecordingCard> cards;
  for (const TraceGpu& gpu : spec.trace->gpus) cards.push_back(identify_card(gpu, known, *targets[cards.size()]));

  Replay replay = make_replay(spec.trace, cards.front().description);
  if (spec.step_time) {
    const Time reached = fit_step_time(replay, cards.front().description, *spec.step_time);
    if (std::chrono::abs(reached - *spec.step_time) > *spec.step_time / 50) {
      events.notice(fmt::format(
          "{} cannot be fitted to a step_time of {}, which scales the host's work and not the GPU's. Its steps take {}",
          file, to_text(*spec.step_time), to_text(reached)));
    }
  }

  for (std::uint32_t gpu = 0; gpu < cards.size(); ++gpu) {
    const models::GpuDescription& target = *targets[gpu];
    if (cards[gpu].match == RecordingCard::Match::none) {
      events.notice(fmt::format("{} does not say which GPU it was taken on. Its times are not scaled to the {}", file,
                                target.name));
    } else if (!runs_alike(cards[gpu].description, target)) {
      scale_to_card(replay, gpu, cards[gpu].description, target);
      events.notice(scaling_notice(file, spec.trace->gpus[gpu], cards[gpu], target));
    }
  }
  return replay;
}

}  // namespace gpuvp::platform
