#include "apps/gpuvp/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "apps/gpuvp/backend_options.h"
#include "apps/gpuvp/check_option.h"
#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/debug_flags.h"
#include "apps/gpuvp/recording_file.h"
#include "apps/gpuvp/stop_request.h"
#include "base/error.h"
#include "base/files.h"
#include "base/lower_case.h"
#include "platform/machine/simulate.h"
#include "platform/results/report.h"
#include "platform/results/results_folder.h"
#include "platform/results/summary.h"

namespace gpuvp::apps {
namespace {

using platform::Results;
using platform::TenantResult;
using platform::TenantStatus;

constexpr std::string_view summary_file = "summary.json";
constexpr std::string_view clear_line = "\r\x1b[K";

struct RunOptions {
  std::string file;
  std::vector<std::string> program_arguments;
  std::optional<std::string> complaint;  ///< about a word that is no option, and came before any `--`
  std::vector<std::string> overrides;    ///< KEY=VALUE
  BackendOptions backend;
  DebugFlags debugging;
  std::string out = "gpuvp-results";
  std::optional<std::string> timeout;
  std::optional<std::string> record;
  CheckOption check;
  std::shared_ptr<platform::FileUses> file_uses;
};

RunOptions read_options(CommandLine& line) {
  RunOptions options;
  line.argument("FILE", options.file, "A scenario (.yaml), a source file (.cu, .cpp, .c) or a built program");
  options.backend.declare(line);
  line.option("--set KEY=VALUE", options.overrides, "Override a scenario key");
  line.option("--out DIR", options.out, "The results folder (default: gpuvp-results)");
  line.option("--timeout TIME", options.timeout, "Fail the run after this much wall-clock time, such as 60s");
  line.option("--record FILE", options.record, "Keep what the back end answers, for --backend replay:FILE");
  options.check.declare(line);
  options.debugging.declare(line);
  line.examples({"gpuvp run saxpy.cu -- 1000000", "gpuvp run shared.yaml --set gpu.sharing=mps"});
  options.program_arguments = line.take_words_after_dashes();
  options.complaint = line.parse_leniently();
  return options;
}

platform::Scenario scenario_of(const RunOptions& options) {
  if (options.complaint) {
    throw InputError(*options.complaint +
                     (is_scenario(options.file) ? "" : "\nA program's own arguments go after \"--\""));
  }
  if (!is_scenario(options.file))
    return platform::program_scenario(options.file, options.program_arguments, options.overrides);
  if (!options.program_arguments.empty()) {
    throw InputError(fmt::format("{}: a scenario takes no arguments. Give them as a tenant's `args`", options.file));
  }
  return platform::read_scenario(options.file, options.overrides);
}

std::function<void(Time)> progress_line() {
  using WallClock = std::chrono::steady_clock;
  return [next = WallClock::now() + 500ms](Time simulated) mutable {
    if (WallClock::now() < next) return;
    next = WallClock::now() + 200ms;
    fmt::print(stderr, "{}simulated {}", clear_line, to_text(simulated));
  };
}

void time_out(Results& results, Time timeout) {
  const std::string& cause =
      results.notices.emplace_back(fmt::format("the run reached its --timeout of {}", to_text(timeout)));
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
  for (const std::string& notice : results.notices) fmt::print(stderr, "gpuvp: notice: {}\n", notice);
  for (const TenantResult& tenant : results.tenants) {
    if (tenant.status == TenantStatus::failed)
      fmt::print(stderr, "gpuvp: tenant \"{}\" failed: {}\n", tenant.name, tenant.cause);
  }
  fmt::print(table, "{}", platform::summary_table(results));
}

/// The files come first, in case nobody is reading the table. If they cannot be written, there is still the table.
void publish_and_print(Results& results, platform::Report& report, const platform::ResultsFolder& folder,
                       const std::string& name, std::FILE* table) {
  try {
    replace_file(folder.drafts() / summary_file, platform::summary_json(results));
    report.add_run(results);
    if (const auto notice = report.write(folder.drafts())) results.notices.push_back(*notice);
    folder.publish();
  } catch (const std::exception& error) {
    print_results(results, table);
    throw Error(fmt::format("the results could not be saved in {}, which is as it was: {}", name, error.what()));
  }
  print_results(results, table);
  fmt::print(table, "Simulated {}{}. The results are in {}\n", to_text(results.simulated),
             results.cut_short ? " before the run was stopped" : "", name);
}

int run_file(const RunOptions& options) {
  const bool one_program = !is_scenario(options.file);
  const bridge::BackendRequest request = options.check.adapt(options.backend.request());
  const auto timeout =
      options.timeout ? std::optional(parse_option("--timeout", *options.timeout, parse_time)) : std::nullopt;
  platform::RunPlan plan{.scenario = scenario_of(options), .passes_streams = one_program};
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
  const bool shows_progress = !one_program && ::isatty(STDERR_FILENO) != 0;
  if (shows_progress) plan.on_progress = progress_line();

  platform::Report report(options.file);
  report.add_setup(plan.scenario);
  Results results = platform::simulate(std::move(plan));
  if (shows_progress) fmt::print(stderr, "{}", clear_line);
  const bool timed_out = results.cut_short && stop.timed_out();
  if (timed_out) time_out(results, *timeout);
  publish_and_print(results, report, folder, options.out, one_program ? stderr : stdout);
  if (recording) recording->publish(results.cut_short || lost_backend(results));

  if (timed_out) return one_program ? exit_not_the_program : exit_failed;
  if (results.cut_short) return exit_by_signal + stop.signal();
  return one_program ? program_exit_code(results.tenants.front(), options.check.is_given())
                     : scenario_exit_code(results);
}

}  // namespace

bool is_scenario(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension());
  return extension == ".yaml" || extension == ".yml";
}

int run_noting_files(CommandLine& line, std::shared_ptr<platform::FileUses> uses) {
  RunOptions options = read_options(line);
  options.file_uses = std::move(uses);
  return run_file(options);
}

int run(CommandLine& line) {
  const RunOptions options = read_options(line);
  if (is_scenario(options.file)) return run_file(options);
  try {
    return run_file(options);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpuvp: {}\n", error.what());
    return exit_not_the_program;
  }
}

}  // namespace gpuvp::apps
