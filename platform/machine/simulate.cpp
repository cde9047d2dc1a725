#include "platform/machine/simulate.h"

#include <fmt/core.h>

#include "base/files.h"
#include "platform/machine/child_run.h"
#include "platform/os/process/executable.h"
#include "platform/toolchain/toolchain.h"
#include "platform/traces/player/preparation.h"

namespace gpuvp::platform {
namespace {

/// Whether the scenario already is this tenant's run alone.
bool has_all_to_itself(const Scenario& scenario, const TenantSpec& tenant) {
  return scenario.tenants.size() == 1 && !tenant.sharing.sm_share && tenant.sharing.mig.empty();
}

/// The baseline is the same under every policy: the tenant on the same node, with whole GPUs.
Scenario alone_in(Scenario scenario, TenantSpec tenant) {
  tenant.sharing.sm_share.reset();
  tenant.sharing.mig.clear();
  scenario.tenants = {std::move(tenant)};
  for (GpuSpec& gpu : scenario.gpus) gpu.sharing = {};
  return scenario;
}

bool has_steps(const TenantResult& result) { return result.steps && result.steps->times.count > 0; }

/// Alone, a trace's steps only repeat themselves, so a few whole passes through it stand for any number.
std::uint64_t steps_alone(const TenantSpec& tenant, const TenantResult& result) {
  constexpr std::uint64_t enough = 12;
  return std::min(result.steps->times.count, round_up(enough, std::get<TraceSpec>(tenant.work).trace->steps.size()));
}

RunPlan plan_alone(const RunPlan& shared, const TenantSpec& tenant, const TenantResult& result) {
  // A program that waits for a neighbour's file would never end alone.
  constexpr int patience = 2;
  constexpr Time least_patience = 10ms;
  RunPlan plan{alone_in(shared.scenario, tenant), shared.programs, shared.backend};
  plan.scenario.duration = later_by(tenant.start + least_patience, patience * (result.progress.reached - tenant.start));
  plan.unlisted_files = shared.unlisted_files;
  plan.stop = shared.stop;
  plan.on_progress = shared.on_progress;
  plan.replays = shared.replays;
  if (has_steps(result)) {
    plan.trace_steps = steps_alone(tenant, result);
    plan.scenario.duration = never;
  } else if (result.status == TenantStatus::stopped) {
    plan.goal = result.progress;
  }
  return plan;
}

/// Whether the tenant did enough to have a slowdown. For a trace that did not, a notice says so.
bool can_be_compared(const TenantResult& tenant, Results& results) {
  if (tenant.status == TenantStatus::failed) return false;
  if (!tenant.steps) return tenant.progress.reached > tenant.start;
  if (!has_steps(tenant) && tenant.start < results.simulated) {
    results.notices.push_back(fmt::format(
        "tenant \"{}\" completed no step, so it has no slowdown. Raise the duration, or see what it waited for",
        tenant.name));
  }
  return has_steps(tenant);
}

bool has_lost_backend(const TenantResult& tenant) {
  return tenant.process && tenant.process->incident && tenant.process->incident->kind == Incident::Kind::backend_lost;
}

std::optional<double> slowdown(const TenantResult& shared, const TenantResult& alone) {
  if (alone.status != TenantStatus::finished) return std::nullopt;
  if (has_steps(shared)) return to_seconds(shared.steps->times.mean) / to_seconds(alone.steps->times.mean);
  const Time shared_end = shared.finish.value_or(shared.progress.reached);
  return to_seconds(shared_end - shared.start) / to_seconds(*alone.finish - alone.start);
}

/// A card's kernel times are not scaled to the model, as a trace's are.
void note_other_card(RunPlan& plan) {
  if (plan.backend.kind != bridge::BackendChoice::Kind::cuda || plan.programs.empty()) return;
  for (const GpuSpec& gpu : plan.scenario.gpus) {
    if (gpu.description.product == plan.backend.card) continue;
    plan.scenario.notices.push_back(
        fmt::format("programs' kernel times are those of the {}, and gpu.model describes the {}. gpuvp calibrate "
                    "describes a card, and --backend cpu estimates for any model",
                    plan.backend.card, gpu.description.product));
    return;
  }
}

/// Gives the tenant its slowdown, or says why it has none.
std::optional<std::string> find_slowdown(TenantResult& shared, const RunPlan& alone) {
  const std::string stopped = "the run was stopped before it had run alone";
  if (*alone.stop) return stopped;
  const TenantResult by_itself = execute_in_child(alone).results.tenants.front();
  shared.slowdown = slowdown(shared, by_itself);
  if (has_lost_backend(by_itself)) {
    // Its own results stand, but the run as a whole has lost its back end.
    if (!shared.process) shared.process.emplace();
    shared.process->incident = by_itself.process->incident;
  }
  if (shared.slowdown) return std::nullopt;
  if (*alone.stop) return stopped;
  return by_itself.status == TenantStatus::failed ? "as it ran alone, " + by_itself.cause
                                                  : "run alone, it did not come as far";
}

}  // namespace

Programs prepare_programs(const Scenario& scenario) {
  Programs programs;
  for (const TenantSpec& tenant : scenario.tenants) {
    const auto* program = std::get_if<ProgramSpec>(&tenant.work);
    if (program == nullptr || programs.contains(program->path)) continue;
    programs[program->path] =
        std::make_shared<Executable>(is_source_file(program->path) ? build_program(program->path) : program->path);
  }
  return programs;
}

std::vector<std::string> output_files(const RunPlan& plan) {
  std::vector<std::string> names = emitted_files(plan.debugging);
  names.emplace_back(timeline_file);
  if (plan.scenario.uses_network()) names.emplace_back(node_activity_file);
  for (const TenantSpec& tenant : plan.scenario.tenants) {
    if (std::holds_alternative<ProgramSpec>(tenant.work))
      names.insert(names.end(), {output_file(tenant.name), error_file(tenant.name)});
  }
  return names;
}

Results simulate(RunPlan plan) {
  note_other_card(plan);
  plan.replays = prepare_replays(plan.scenario, plan.scenario.notices);
  const std::vector<TenantSpec>& tenants = plan.scenario.tenants;
  // What passes through gpuvp's own standard input cannot be read twice.
  const bool runs_alone_too = !has_all_to_itself(plan.scenario, tenants.front()) && !plan.passes_streams;
  std::optional<TemporaryFolder> scratch;
  if (runs_alone_too) plan.files.keep_in(scratch.emplace().path() / "originals");
  RunOutcome shared = execute_in_child(plan);
  Results& results = shared.results;
  results.notices.insert(results.notices.begin(), plan.scenario.notices.begin(), plan.scenario.notices.end());

  for (std::size_t index = 0; index < tenants.size(); ++index) {
    TenantResult& result = results.tenants[index];
    if (!can_be_compared(result, results)) continue;
    if (has_all_to_itself(plan.scenario, tenants[index])) result.slowdown = 1;
    if (!runs_alone_too) continue;

    RunPlan alone = plan_alone(plan, tenants[index], result);
    alone.files = FileHistory::rewound(scratch->path() / "originals", scratch->path() / std::to_string(index));
    for (std::size_t rank = 0; rank < tenants[index].ranks.size(); ++rank) {
      alone.known_times.insert(shared.measured_times.extract(tenants[index].rank_name(rank)));
    }
    if (const std::optional<std::string> why_not = find_slowdown(result, alone)) {
      results.notices.push_back(fmt::format("tenant \"{}\" has no slowdown: {}", result.name, *why_not));
    }
  }
  results.cut_short = *plan.stop;
  return std::move(results);
}

}  // namespace gpuvp::platform
