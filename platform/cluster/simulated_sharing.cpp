#include "platform/cluster/simulated_sharing.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/add_once.h"
#include "base/error.h"
#include "platform/machine/child_run.h"
#include "platform/traces/player/preparation.h"
#include "platform/traces/trace.h"

namespace gpuvp::platform::cluster {
namespace {

/// A mix is played for this long at least, and for long enough that each member has so many steps if they take turns.
constexpr Time shortest_play = 1s;
constexpr std::uint64_t least_steps = 12;

std::uint64_t steps_to_play(const Trace& trace) { return round_up(least_steps, trace.steps.size()); }

models::SharingRequest request_of(const Sharer& sharer, const GpuType& type, const std::string& name) {
  models::SharingRequest request{.tenant = name};
  if (sharer.profile != none) request.mig = type.description->mig_profiles[sharer.profile].name;
  if (sharer.share < whole) {
    request.weight = static_cast<double>(sharer.share) / whole;
    if (models::policy_uses(type.sharing, "sm_share")) request.sm_share = request.weight;
  }
  return request;
}

}  // namespace

SimulatedSharing::SimulatedSharing(const Study& study, const std::atomic<bool>& stop) : study_(study), stop_(stop) {
  std::map<std::filesystem::path, std::shared_ptr<const Trace>> files;
  for (const JobTrace& named : study.log.traces) {
    std::shared_ptr<const Trace>& trace = files[named.path];
    if (!trace) trace = std::make_shared<const Trace>(read_trace(named.path));
    traces_.push_back(trace);
    const std::string file = named.path.filename().string();
    for (const std::string& text : trace->notices) notice(fmt::format("{}: {}", file, text));
    if (trace->gpus.size() > 1) {
      notice(fmt::format("{} uses {} GPUs. Where its job shares a GPU, the work of all of them is put on that one",
                         file, trace->gpus.size()));
    }
  }
}

std::vector<double> SimulatedSharing::slowdowns(std::span<const Sharer> mix) {
  std::vector<double> slowdowns(mix.size(), 1);
  try {
    double seconds = to_seconds(shortest_play);
    for (const Sharer& sharer : mix) {
      const auto turns = static_cast<double>(mix.size() * steps_to_play(*traces_[sharer.trace]));
      seconds = std::max(seconds, turns * to_seconds(logged_step(sharer)));
    }
    RunPlan plan = plan_for(mix);
    plan.scenario.duration = from_seconds(seconds);
    const Results results = play(plan);
    for (std::size_t index = 0; index < mix.size(); ++index) {
      const TimeDistribution& steps = results.tenants[index].steps->times;
      const double step = steps.count > 0 ? to_seconds(steps.mean) : seconds;
      slowdowns[index] = step / to_seconds(logged_step(mix[index]));
      if (steps.count > 0) continue;
      notice(
          fmt::format("in the mix {}, {} completes no step. It is taken to be {:.0f} times slower, which is too kind",
                      names_of(mix), names_of(mix.subspan(index, 1)), slowdowns[index]));
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("jobs with the traces {} share a GPU: {}", names_of(mix), error.what()));
  } catch (const Interrupted&) {
    // The run ends at this moment, so no slowdown will have an effect.
  }
  return slowdowns;
}

RunPlan SimulatedSharing::plan_for(std::span<const Sharer> mix) {
  constexpr std::size_t most_cores = 64;
  const GpuType& type = study_.gpu_types[mix.front().gpu_type];
  RunPlan plan{.stop = &stop_};
  Scenario& scenario = plan.scenario;
  scenario.seed = study_.seed;
  // Each job has CPUs of its own, so the GPU is all that they contend for.
  CpuSpec& cpu = scenario.nodes.emplace_back().cpu;
  cpu.cores = static_cast<std::uint32_t>(std::min(most_cores, cpu.cores * mix.size()));
  GpuSpec& gpu = scenario.gpus.emplace_back(GpuSpec{*type.description, type.sharing});
  if (mix.front().profile != none) gpu.sharing = {.policy = "mig"};
  if (mix.size() == 1 && mix.front().profile == none && mix.front().share == whole) gpu.sharing = {};

  std::vector<models::SharingRequest> requests;
  for (const Sharer& sharer : mix) requests.push_back(request_of(sharer, type, fmt::format("job-{}", requests.size())));
  requests = models::plan_sharing(gpu.description, gpu.sharing, requests);

  for (const Sharer& sharer : mix) {
    const JobTrace& named = study_.log.traces[sharer.trace];
    const std::shared_ptr<const Trace>& trace = traces_[sharer.trace];
    const models::SharingRequest& request = requests[scenario.tenants.size()];
    const TenantSpec& tenant = scenario.tenants.emplace_back(
        TenantSpec{.name = request.tenant,
                   .ranks = {{.gpus = std::vector<std::uint32_t>(trace->gpus.size())}},
                   .sharing = request,
                   .work = TraceSpec{.path = named.path, .trace = trace, .step_time = named.step_time}});
    std::shared_ptr<const Replay>& replay = replays_[{sharer.gpu_type, sharer.trace}];
    if (!replay) {
      Scenario alone = scenario;
      alone.tenants = {tenant};
      replay = prepare_replays(alone, notices_).at(tenant.name);
    }
    plan.replays[tenant.name] = replay;
  }
  return plan;
}

Results SimulatedSharing::play(const RunPlan& plan) const {
  if (stop_) throw Interrupted();
  Results results = execute_in_child(plan).results;
  if (stop_) throw Interrupted();
  for (const TenantResult& tenant : results.tenants) {
    if (tenant.status == TenantStatus::failed) throw InputError(tenant.cause);
  }
  return results;
}

/// A step's time as the log's run time has it: alone on a whole GPU, or on the slice that the job names.
Time SimulatedSharing::logged_step(Sharer sharer) {
  sharer.share = whole;
  if (!sharer.logged_on_slice) sharer.profile = none;
  if (const auto known = logged_steps_.find(sharer); known != logged_steps_.end()) return known->second;
  RunPlan plan = plan_for({&sharer, 1});
  plan.scenario.duration = never;
  plan.trace_steps = steps_to_play(*traces_[sharer.trace]);
  return logged_steps_[sharer] = play(plan).tenants.front().steps->times.mean;
}

std::string SimulatedSharing::names_of(std::span<const Sharer> mix) const {
  std::string names;
  for (const Sharer& sharer : mix) names += (names.empty() ? "" : " + ") + study_.log.traces[sharer.trace].name;
  return names;
}

void SimulatedSharing::notice(std::string text) { add_once(notices_, std::move(text)); }

}  // namespace gpuvp::platform::cluster
