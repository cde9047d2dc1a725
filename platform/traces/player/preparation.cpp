#include "platform/traces/player/preparation.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/add_once.h"
#include "models/gpu/timing/transfers.h"
#include "platform/scenario/gpu_description.h"
#include "platform/traces/job.h"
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

/// What decides a replay.
struct Recipe {
  std::shared_ptr<const Trace> trace;
  std::optional<Time> step_time;
  const Replay* pacer = nullptr;  ///< another rank's, whose fit to the step time it shares
  std::vector<const models::GpuDescription*> targets;

  /// As replicas' are.
  bool is_like(const Recipe& other) const {
    return trace == other.trace && step_time == other.step_time && pacer == other.pacer &&
           std::ranges::equal(targets, other.targets, [](auto* one, auto* next) { return runs_alike(*one, *next); });
  }
};

/// A recorded copy between GPUs keeps its time, unless the scenario joins them by a link of their own.
void use_peer_links(Replay& replay, std::span<const models::GpuDescription* const> targets) {
  for (ReplayOperation& operation : replay.operations) {
    const TraceOperation& recorded = *operation.recorded;
    if (recorded.direction != TraceOperation::Direction::between_devices) continue;
    const models::GpuDescription& gpu = *targets[replay.trace->streams[recorded.stream].gpu];
    if (!gpu.peer_link) continue;
    operation.duration = cost_of(gpu, models::CopyOperation{models::CopyDirection::to_peer, recorded.bytes}).duration;
  }
}

/// The rank that spent least time in NCCL is the one that the others waited for, so its own work made the step time.
std::size_t pacing_rank(const TraceSpec& spec) {
  if (!spec.job) return 0;
  const auto time_in_nccl = [](const RankTrace& rank) {
    Time sum{};
    for (const TraceCollective& collective : rank.trace->collectives) sum = later_by(sum, collective.duration());
    return sum;
  };
  return std::ranges::min_element(spec.job->ranks, {}, time_in_nccl) - spec.job->ranks.begin();
}

class Preparer {
 public:
  Preparer(const Scenario& scenario, std::vector<std::string>& notices) : scenario_(scenario), notices_(notices) {}

  /// `pacer` is the replay of the tenant's pacing rank, unless this is that rank.
  std::shared_ptr<const Replay> prepare(const TenantSpec& tenant, std::size_t rank, const Replay* pacer) {
    const auto& spec = std::get<TraceSpec>(tenant.work);
    Recipe recipe{spec.job ? spec.job->ranks[rank].trace : spec.trace, spec.step_time};
    if (pacer != nullptr && pacer->trace != recipe.trace) recipe.pacer = pacer;
    for (const std::uint32_t gpu : tenant.ranks[rank].gpus) recipe.targets.push_back(&scenario_.gpus[gpu].description);
    for (const auto& [earlier, replay] : prepared_) {
      if (earlier.is_like(recipe)) return replay;
    }
    // The first rank's file stands for all, or each would have its notices.
    auto replay = std::make_shared<const Replay>(follow(recipe, spec.path.filename().string()));
    return prepared_.emplace_back(std::move(recipe), std::move(replay)).second;
  }

 private:
  void notice(std::string text) { add_once(notices_, std::move(text)); }

  Replay follow(const Recipe& recipe, const std::string& file) {
    if (known_.empty()) {
      for (const std::string_view name : builtin_gpu_names()) known_.push_back(builtin_gpu(name));
    }
    std::vector<RecordingCard> cards;
    for (const TraceGpu& gpu : recipe.trace->gpus)
      cards.push_back(identify_card(gpu, known_, *recipe.targets[cards.size()]));

    Replay replay = make_replay(recipe.trace, cards.front().description);
    fit(replay, recipe, cards.front().description, file);
    for (std::uint32_t gpu = 0; gpu < cards.size(); ++gpu) {
      const models::GpuDescription& target = *recipe.targets[gpu];
      if (cards[gpu].match == RecordingCard::Match::none) {
        notice(fmt::format("{} does not say which GPU it was taken on. Its times are not scaled to the {}", file,
                           target.name));
      } else if (!runs_alike(cards[gpu].description, target)) {
        scale_to_card(replay, gpu, cards[gpu].description, target);
        notice(scaling_notice(file, recipe.trace->gpus[gpu], cards[gpu], target));
      }
    }
    use_peer_links(replay, recipe.targets);
    return replay;
  }

  void fit(Replay& replay, const Recipe& recipe, const models::GpuDescription& card, const std::string& file) {
    if (const Replay* pacer = recipe.pacer) {
      replay.host_scale = pacer->host_scale;
      replay.kernel_scale = pacer->kernel_scale;
      replay.throttling = pacer->throttling;
      replay.throttled_step = pacer->throttled_step;
    } else if (const std::optional<Time> target = recipe.step_time) {
      const Time reached = fit_step_time(replay, card, *target);
      if (std::chrono::abs(reached - *target) <= *target / 50) return;
      notice(fmt::format(
          "{} cannot be fitted to a step_time of {}, which scales the host's work and not the GPU's. Its steps take {}",
          file, to_text(*target), to_text(reached)));
    }
  }

  const Scenario& scenario_;
  std::vector<std::string>& notices_;
  std::vector<models::GpuDescription> known_;
  std::vector<std::pair<Recipe, std::shared_ptr<const Replay>>> prepared_;
};

}  // namespace

std::map<std::string, std::shared_ptr<const Replay>> prepare_replays(const Scenario& scenario,
                                                                     std::vector<std::string>& notices) {
  Preparer preparer(scenario, notices);
  std::map<std::string, std::shared_ptr<const Replay>> replays;
  for (const TenantSpec& tenant : scenario.tenants) {
    const auto* spec = std::get_if<TraceSpec>(&tenant.work);
    if (spec == nullptr) continue;
    const std::shared_ptr<const Replay> pacer = preparer.prepare(tenant, pacing_rank(*spec), nullptr);
    for (std::size_t rank = 0; rank < tenant.ranks.size(); ++rank) {
      replays[tenant.rank_name(rank)] = preparer.prepare(tenant, rank, pacer.get());
    }
  }
  return replays;
}

}  // namespace gpuvp::platform
