#include "platform/validation/validation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/scaled_time.h"
#include "platform/machine/child_run.h"
#include "platform/native/measurable.h"
#include "platform/native/observer/page.h"
#include "platform/traces/player/preparation.h"
#include "platform/traces/trace.h"

namespace gpuvp::platform {
namespace {

/// The child's outcome, if no tenant failed.
RunOutcome simulate_once(RunPlan plan) {
  plan.replays = prepare_replays(plan.scenario, plan.scenario.notices);
  RunOutcome outcome = execute_in_child(plan);
  if (*plan.stop) throw Interrupted();
  for (const TenantResult& tenant : outcome.results.tenants) {
    if (tenant.status != TenantStatus::failed) continue;
    const std::string text = fmt::format("tenant \"{}\" failed in the simulation: {}", tenant.name, tenant.cause);
    const auto incident = tenant.process ? tenant.process->incident : std::nullopt;
    if (incident && incident->kind == Incident::Kind::backend_lost) throw UnavailableError(text);
    throw Error(text);
  }
  std::vector<std::string>& notices = outcome.results.notices;
  notices.insert(notices.begin(), plan.scenario.notices.begin(), plan.scenario.notices.end());
  return outcome;
}

RunPlan alone(RunPlan plan, TenantSpec tenant) {
  tenant.start = {};
  plan.scenario.tenants = {std::move(tenant)};
  plan.scenario.duration.reset();
  return plan;
}

/// On the card, each program's first GPU operation came at its `start`: it was held there, since the time that a host
/// takes to set a program up is not the model's to predict. The simulated ones are started so as to do the same.
void line_up(RunPlan& plan, std::optional<Time> window) {
  std::vector<TenantSpec>& tenants = plan.scenario.tenants;
  std::vector<Time> set_up(tenants.size());
  for (std::size_t index = 0; index < tenants.size() && tenants.size() > 1; ++index) {
    if (std::holds_alternative<TraceSpec>(tenants[index].work)) continue;
    RunPlan first_kernel = alone(plan, tenants[index]);
    first_kernel.goal = {.kernels = 1};
    const Time first_start = simulate_once(first_kernel).results.tenants.front().gpu.first_start;
    if (first_start != never) set_up[index] = first_start;
  }
  const Time longest = std::ranges::max(set_up);
  for (std::size_t index = 0; index < tenants.size(); ++index) tenants[index].start += longest - set_up[index];
  plan.scenario.duration = window ? std::optional(later_by(longest, *window)) : std::nullopt;
}

Time figure_of(const TenantResult& tenant) {
  if (tenant.steps && tenant.steps->times.count > 0) return tenant.steps->times.mean;
  if (tenant.status == TenantStatus::finished && tenant.gpu.first_start != never)
    return tenant.gpu.last_end - tenant.gpu.first_start;
  throw Error(fmt::format("tenant \"{}\" {} in the simulation, unlike on the card. Measure it with a longer duration",
                          tenant.name, tenant.steps ? "completed no step" : "did not end"));
}

/// How many of the waits that were counted on the card each of the trace's steps has.
double marks_per_step(const TenantSpec& tenant, const StepMarks& marks) {
  const Trace& trace = *std::get<TraceSpec>(tenant.work).trace;
  const auto is_mark = [&](const TraceCall& call) {
    using enum TraceCall::Kind;
    if (call.duration == Time{}) return false;
    return marks.whole_device ? call.kind == synchronize_device
                              : call.kind == synchronize_stream || call.kind == synchronize_event;
  };
  std::vector<std::ptrdiff_t> counts;
  for (const TraceStep& step : trace.steps) counts.push_back(std::ranges::count_if(step.calls, is_mark));
  // The profiler adds a wait of its own to the last step.
  std::ranges::sort(counts);
  if (const std::ptrdiff_t usual = counts[(counts.size() - 1) / 2]; usual > 0) return static_cast<double>(usual);
  throw InputError(fmt::format(
      "the command of \"{}\" waits for {} in its steps, and its trace does not. Take the trace from that command",
      tenant.name, marks.whole_device ? "the device" : "streams or events"));
}

/// Also gives the tenant its measured step time.
void compare_step_alone(const RunPlan& plan, TenantSpec& tenant, const StepMarks& marks, TenantComparison& comparison) {
  const double per_step = marks_per_step(tenant, marks);
  for (Time& run : comparison.runs) run = scaled(run, per_step);
  RunPlan one_pass = alone(plan, tenant);
  one_pass.scenario.tenants.front().sharing.sm_share.reset();
  comparison.cost = {scaled(marks.interval_alone, per_step),
                     figure_of(simulate_once(one_pass).results.tenants.front())};
  std::get<TraceSpec>(tenant.work).step_time = comparison.cost.measured;
}

bool are_the_same(const Launches& launches, const std::vector<StreamKernels>& streams) {
  return std::ranges::equal(launches, streams, [](const auto& simulated, const StreamKernels& measured) {
    std::uint64_t digest = 0;
    for (const LaunchCost& launch : simulated.second)
      digest = observer::launch_digest(digest, launch.blocks, launch.threads_per_block);
    return digest == measured.digest && simulated.second.size() == measured.times.size();
  });
}

[[noreturn]] void fail_as_other_kernels(const Launches& launches, const TenantMeasurement& measured) {
  std::size_t simulated_count = 0, measured_count = 0;
  for (const auto& [label, stream] : launches) simulated_count += stream.size();
  for (const StreamKernels& stream : measured.streams) measured_count += stream.times.size();
  throw Error(
      fmt::format("tenant \"{}\" launches other kernels or grids in the simulation ({} in {} streams) than it did on "
                  "the card ({} in {}). Its work must not depend on time, and gpu.model must be that card if it "
                  "depends on the GPU",
                  measured.name, simulated_count, launches.size(), measured_count, measured.streams.size()));
}

/// Returns each launch's measured time.
MeasuredTimes compare_kernels(const Launches& launches, const TenantMeasurement& measured,
                              TenantComparison& comparison) {
  if (!are_the_same(launches, measured.streams)) fail_as_other_kernels(launches, measured);
  MeasuredTimes times;
  std::map<std::string_view, KernelComparison> kernels;
  auto stream = measured.streams.begin();
  for (const auto& [label, its_launches] : launches) {
    auto time = stream++->times.begin();
    for (const LaunchCost& launch : its_launches) {
      KernelComparison& kernel = kernels.try_emplace(launch.name, launch.name).first->second;
      ++kernel.launches;
      for (Compared* total : {&kernel.time, &comparison.cost}) {
        total->measured = later_by(total->measured, *time);
        total->simulated = later_by(total->simulated, launch.duration);
      }
      comparison.cost_source = launch.source;
      times[{label, launch.index}] = *time++;
    }
  }
  for (auto& [name, kernel] : kernels) comparison.kernels.push_back(std::move(kernel));
  std::ranges::stable_sort(comparison.kernels, std::greater{}, [](const auto& kernel) { return kernel.time.measured; });
  return times;
}

Verdict judge(const TenantComparison& tenant, double tolerance) {
  const double error = std::abs(tenant.scheduling.error()), noise = spread(tenant.runs);
  if (error <= tolerance) return Verdict::agrees;
  return noise > tolerance && error <= tolerance + noise ? Verdict::too_noisy : Verdict::drifted;
}

}  // namespace

double Validation::mean_error() const {
  double sum = 0;
  for (const TenantComparison& tenant : tenants) sum += std::abs(tenant.scheduling.error());
  return sum / static_cast<double>(tenants.size());
}

Verdict Validation::verdict() const {
  for (const Verdict bad : {Verdict::drifted, Verdict::too_noisy}) {
    if (std::ranges::count(tenants, bad, &TenantComparison::verdict) > 0) return bad;
  }
  return Verdict::agrees;
}

Validation validate(RunPlan plan, const Measurement& measurement, double tolerance) {
  const std::filesystem::path output_folder = std::exchange(plan.output_folder, {});
  line_up(plan, measurement.window);
  plan.lists_launches = true;
  RunOutcome own_costs = simulate_once(plan);
  plan.lists_launches = false;

  const GpuSpec& gpu = shared_gpu(plan.scenario);
  Validation validation{measurement.card,     measurement.driver, measurement.date, own_costs.results.backend,
                        gpu.description.name, gpu.sharing.policy, tolerance};
  for (std::size_t index = 0; index < measurement.tenants.size(); ++index) {
    const TenantMeasurement& measured = measurement.tenants[index];
    TenantComparison& tenant =
        validation.tenants.emplace_back(measured.name, measured.marks.has_value(), measured.runs);
    tenant.overall.simulated = figure_of(own_costs.results.tenants[index]);
    if (measured.marks) {
      compare_step_alone(plan, plan.scenario.tenants[index], *measured.marks, tenant);
    } else {
      plan.known_times[tenant.name] = compare_kernels(own_costs.launches[tenant.name], measured, tenant);
    }
  }

  plan.output_folder = output_folder;
  const Results& results = validation.simulation = simulate_once(plan).results;
  for (std::size_t index = 0; index < results.tenants.size(); ++index) {
    TenantComparison& tenant = validation.tenants[index];
    tenant.scheduling = {median(tenant.runs), figure_of(results.tenants[index])};
    tenant.overall.measured = tenant.scheduling.measured;
    tenant.verdict = judge(tenant, tolerance);
  }
  validation.notices = results.notices;
  if (gpu.description.product != measurement.card) {
    validation.notices.push_back(
        fmt::format("gpu.model describes \"{}\", and the card was \"{}\". gpuvp calibrate describes a card",
                    gpu.description.product, measurement.card));
  }
  return validation;
}

}  // namespace gpuvp::platform
