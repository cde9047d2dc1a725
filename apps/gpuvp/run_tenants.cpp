#include <fmt/core.h>

#include <algorithm>

#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/recording_file.h"
#include "apps/gpuvp/run.h"
#include "apps/gpuvp/run_options.h"
#include "apps/gpuvp/run_output.h"
#include "apps/gpuvp/stop_request.h"
#include "base/files.h"
#include "platform/machine/simulate.h"
#include "platform/results/report.h"
#include "platform/results/summary.h"

namespace gpuvp::apps {
namespace {

using platform::Results;
using platform::TenantResult;
using platform::TenantStatus;

void time_out(Results& results, const std::string& cause) {
  results.notices.push_back(cause);
  for (TenantResult& tenant : results.tenants) {
    if (tenant.status != TenantStatus::stopped) continue;
    tenant.status = TenantStatus::failed;
    tenant.cause = cause;
    tenant.slowdown.reset();
  }
}

bool has_incident(const TenantResult& tenant, platform::Incident::Kind kind) {
  return tenant.process && tenant.process->incident && tenant.process->incident->kind == kind;
}

bool lost_backend(const Results& results) {
  return std::ranges::any_of(results.tenants, [](const TenantResult& tenant) {
    return has_incident(tenant, platform::Incident::Kind::backend_lost);
  });
}

int scenario_exit_code(const Results& results) {
  if (lost_backend(results)) return exit_unavailable;
  return std::ranges::count(results.tenants, TenantStatus::failed, &TenantResult::status) > 0 ? exit_failed
                                                                                              : exit_success;
}

int program_exit_code(const TenantResult& tenant, bool is_checked) {
  if (!tenant.process) return tenant.status == TenantStatus::failed ? exit_not_the_program : exit_success;
  if (tenant.process->signal) return exit_by_signal + *tenant.process->signal;
  const int code = tenant.process->exit_code.value_or(exit_not_the_program);
  if (code == 0 && is_checked && tenant.status == TenantStatus::failed) return exit_not_the_program;
  // Success would hide that gpuvp did not do all that the program asked.
  return code == 0 && has_incident(tenant, platform::Incident::Kind::beyond_the_platform) ? exit_not_the_program : code;
}

void print_results(const Results& results, std::FILE* table) {
  print_notices(results.notices);
  for (const TenantResult& tenant : results.tenants) {
    if (tenant.status == TenantStatus::failed)
      fmt::print(stderr, "gpuvp: tenant \"{}\" failed: {}\n", tenant.name, tenant.cause);
  }
  fmt::print(table, "{}", platform::summary_table(results));
}

void write_results(Results& results, platform::Report& report, const std::filesystem::path& folder) {
  replace_file(folder / summary_file, platform::summary_json(results));
  report.add_run(results);
  if (const auto notice = report.write(folder)) results.notices.push_back(*notice);
}

}  // namespace

int run_tenants(const RunOptions& options, platform::Scenario scenario) {
  const bool one_program = !is_scenario(options.file);
  const bridge::BackendRequest request = options.check.adapt(options.backend.request());
  const std::optional<Time> timeout = options.time_limit();
  platform::RunPlan plan{.scenario = std::move(scenario), .passes_streams = one_program};
  plan.debugging = options.debugging.options_for(plan.scenario);
  const StopRequest stop;
  plan.programs = platform::prepare_programs(plan.scenario);
  plan.backend = choose_backend(request, plan.scenario, stop.flag());
  plan.checks = options.check.checks_on(plan.backend);

  if (timeout) stop.request_after(*timeout);
  std::vector<std::string> files = platform::output_files(plan);
  files.insert(files.end(), {std::string(summary_file), std::string(platform::report_file)});
  const platform::ResultsFolder folder(options.out, files);
  plan.output_folder = folder.drafts();
  plan.unlisted_files = {options.out, folder.drafts()};
  plan.files = platform::FileHistory(options.file_uses);
  plan.stop = stop.flag();
  std::optional<RecordingFile> recording;
  if (options.record) recording.emplace(*options.record, plan);
  ProgressLine progress(!one_program);
  if (progress.is_shown()) {
    plan.on_progress = [&](Time simulated) {
      if (progress.is_due()) progress.show(to_text(simulated));
    };
  }

  platform::Report report(options.file);
  report.add_setup(plan.scenario);
  Results results = platform::simulate(std::move(plan));
  progress.clear();
  const bool timed_out = results.cut_short && stop.timed_out();
  if (timed_out) time_out(results, options.timeout_message());
  std::FILE* table = one_program ? stderr : stdout;
  publish_and_print(
      folder, options.out, results.notices, [&] { write_results(results, report, folder.drafts()); },
      [&] { print_results(results, table); });
  fmt::print(table, "{}The results are in {}\n", simulated_sentence(to_text(results.simulated), results.cut_short),
             options.out);
  if (recording) recording->publish(results.cut_short || lost_backend(results));

  if (timed_out) return one_program ? exit_not_the_program : exit_failed;
  if (results.cut_short) return exit_by_signal + stop.signal();
  return one_program ? program_exit_code(results.tenants.front(), options.check.is_given())
                     : scenario_exit_code(results);
}

}  // namespace gpuvp::apps
