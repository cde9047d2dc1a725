#include "platform/sweep/sweep.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "apps/gpuvp/backend_options.h"
#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/run.h"
#include "apps/gpuvp/stop_request.h"
#include "apps/gpuvp/sweep_point.h"
#include "platform/results/report.h"
#include "platform/results/results_folder.h"
#include "platform/sweep/file_digest.h"
#include "platform/sweep/local_runs.h"
#include "platform/sweep/slurm.h"
#include "platform/sweep/slurm_runs.h"
#include "platform/sweep/tables.h"

namespace gpuvp::apps {
namespace {

using namespace platform::sweep;
using State = PointRun::State;

constexpr std::string_view csv_file = "sweep.csv";

struct SweepOptions {
  std::string scenario;
  std::vector<std::string> varied, overrides;
  BackendOptions backend;
  std::string out = "gpuvp-results";
  std::optional<std::string> timeout;
  std::optional<std::size_t> most_at_once;
  bool on_slurm = false;
  std::vector<std::string> sbatch_options;
};

SweepOptions read_options(CommandLine& line) {
  SweepOptions options;
  std::uint32_t jobs = 0;
  line.argument("SCENARIO", options.scenario, "A scenario (.yaml)");
  line.option("--vary KEY=A,B,C", options.varied,
              "Give a scenario key, or `case`, each value (default: all the cases)");
  line.option("-j N", jobs, "Run this many points at once (default: one for each core; on Slurm, any number)");
  line.flag("--slurm", options.on_slurm, "Submit the points to Slurm as job arrays");
  line.option("--sbatch NAME=VALUE", options.sbatch_options, "An option for sbatch, such as partition=gpu or time=30");
  options.backend.declare(line);
  line.option("--set KEY=VALUE", options.overrides, "Override a scenario key in every point");
  line.option("--out DIR", options.out, "The results folder (default: gpuvp-results)");
  line.option("--timeout TIME", options.timeout, "Fail a point after this much wall-clock time, such as 60s");
  line.examples({"gpuvp sweep shared.yaml --vary gpu.sharing=time-slice,mps --vary gpu.count=1,2 -j 2",
                 "gpuvp sweep shared.yaml --vary seed=1,2,3 --slurm --sbatch partition=short"});
  line.parse();

  if (jobs > 0) options.most_at_once = jobs;
  if (options.timeout) parse_option("--timeout", *options.timeout, parse_time);
  if (!options.on_slurm && !options.sbatch_options.empty()) {
    throw InputError("--sbatch: it has no effect alone. Add --slurm");
  }
  for (std::string& option : options.sbatch_options) option = parse_option("--sbatch", option, parse_sbatch_option);
  if (!is_scenario(options.scenario)) {
    throw InputError(
        fmt::format("{0}: a sweep takes a scenario (.yaml). Write one that has tenants: {{main: {{program: {0}}}}}",
                    options.scenario));
  }
  return options;
}

/// Stands for what computes the kernels, so that no point is reused from another back end.
std::string backend_identity(const SweepOptions& options, const Plan& plan, const std::atomic<bool>* stop) {
  using Kind = bridge::BackendRequest::Kind;
  const bridge::BackendRequest request = options.backend.request();
  if (request.kind == Kind::replay) {
    choose_backend(request, {}, stop);  // it says best why a recording cannot be used
    return "replay " + content_digest(request.recording);
  }
  const bool has_programs =
      std::ranges::any_of(plan.points, [](const PlannedPoint& point) { return !point.programs_digest.empty(); });
  if (request.kind == Kind::automatic && !has_programs) return "cpu";
  // What the cluster's nodes have cannot be seen from here.
  if (options.on_slurm) return options.backend.name();
  const bridge::BackendChoice choice = bridge::resolve_backend(request, stop);
  if (request.kind == Kind::automatic) fmt::print(stderr, "gpuvp: back end: {}\n", choice.description());
  return std::string(choice.name()) + choice.card;
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_points(Sweep& sweep, const SweepOptions& options, const StopRequest& stop) {
  const std::string_view clear_line = ::isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "";
  std::string shown;
  const auto show_progress = [&] {
    const std::string text =
        fmt::format("{} of {} points finished, {} failed, {} {}", sweep.count(State::finished), sweep.runs().size(),
                    sweep.count(State::failed), sweep.count(State::running), options.on_slurm ? "on Slurm" : "running");
    if (!clear_line.empty() && std::exchange(shown, text) != text) fmt::print(stderr, "{}{}", clear_line, text);
  };
  const auto show_notice = [&](const std::string& notice) {
    fmt::print(stderr, "{}gpuvp: {}\n", clear_line, notice);
    shown.clear();
  };
  if (const std::size_t done = sweep.count(State::finished); done > 0) {
    show_notice(fmt::format("{} of {} points were finished before, and are not run again", done, sweep.runs().size()));
  }
  const Watch watch{stop.flag(), show_progress, show_notice};
  if (options.on_slurm) {
    run_on_slurm(sweep, options.sbatch_options, options.most_at_once, watch);
  } else {
    run_here(sweep, options.most_at_once.value_or(usable_cores()), watch);
  }
  fmt::print(stderr, "{}", clear_line);
}

void write_files(const SweepResults& results, const Plan& plan, const platform::ResultsFolder& folder) {
  replace_file(folder.drafts() / csv_file, sweep_csv(results));
  platform::Report report(plan.scenario);
  report.add("sweep.json", sweep_json(results));
  if (const auto failure = report.write(folder.drafts())) throw Error(*failure);
  folder.publish();
}

}  // namespace

int sweep(CommandLine& line) {
  if (line.words().size() == 2 && line.words().front() == point_option) return run_sweep_point(line.words().back());
  const SweepOptions options = read_options(line);
  const Plan plan = plan_sweep(options.scenario, options.overrides, options.varied);
  const StopRequest stop;
  RunSettings settings{options.backend.words(), backend_identity(options, plan, stop.flag())};
  if (options.timeout) settings.options.push_back("--timeout=" + *options.timeout);
  const platform::ResultsFolder folder(options.out,
                                       std::array{std::string(csv_file), std::string(platform::report_file)});
  Sweep sweep(plan, settings, options.out);

  run_points(sweep, options, stop);
  if (const std::size_t left = sweep.count(State::waiting) + sweep.count(State::running); left > 0) {
    fmt::print(stderr, "gpuvp: stopped with {} of {} points left. {}The same command goes on from here\n", left,
               sweep.runs().size(), options.on_slurm ? "Slurm keeps its jobs. " : "");
    return exit_by_signal + stop.signal();
  }
  const SweepResults results = gather(plan, sweep);
  try {
    write_files(results, plan, folder);
  } catch (const std::exception& error) {
    throw Error(fmt::format("the points are kept, but their comparison could not be saved in {}: {}", options.out,
                            error.what()));
  }
  const std::size_t failed = sweep.count(State::failed);
  fmt::print("{}{} of {} points finished. The results are in {}\n", sweep_table(results), results.rows.size() - failed,
             results.rows.size(), options.out);
  return failed > 0 ? exit_failed : exit_success;
}

}  // namespace gpuvp::apps
