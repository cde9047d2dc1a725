#include <fmt/core.h>

#include <algorithm>

#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/run_options.h"
#include "apps/gpuvp/run_output.h"
#include "apps/gpuvp/stop_request.h"
#include "base/files.h"
#include "platform/cluster/logs/log_times.h"
#include "platform/cluster/results/study_results.h"
#include "platform/cluster/run_study.h"
#include "platform/results/report.h"

namespace gpuvp::apps {
namespace {

namespace cluster = platform::cluster;

constexpr std::string_view jobs_file = "jobs.csv";
constexpr std::string_view cluster_file = "cluster.csv";
constexpr std::string_view options_for_tenants[] = {"--record", "--check", "--gdb", "--gdb-tenant", "--emit"};

void refuse_options_for_tenants(const RunOptions& options) {
  for (const std::string_view word : options.words) {
    const std::string_view name = word.substr(0, word.find('='));
    if (std::ranges::count(options_for_tenants, name) == 0) continue;
    throw InputError(
        fmt::format("{}: it is for tenants, and {} schedules a job log. Leave it out", name, options.file));
  }
}

void write_results(const cluster::StudyResults& results, const RunOptions& options, const std::filesystem::path& folder,
                   std::vector<std::string>& notices) {
  platform::Report report(options.file);
  const auto write = [&](std::string_view name, std::string text) {
    replace_file(folder / name, text);
    report.add(name, std::move(text));
  };
  write(summary_file, results.summary_json());
  write(cluster_file, results.cluster_csv());
  results.write_jobs_csv(folder / jobs_file);
  if (const auto notice = report.write(folder)) notices.push_back(*notice);
}

int schedule(const RunOptions& options, const platform::ScenarioDocument& document, const StopRequest& stop) {
  const cluster::LoadedStudy loaded = cluster::read_study(document, stop.flag());
  if (options.file_uses) {
    for (const cluster::JobTrace& trace : loaded.study.log.traces) {
      options.file_uses->note(platform::FileUse::Kind::read, std::filesystem::absolute(trace.path));
    }
  }
  const std::vector<std::string> files{std::string(summary_file), std::string(platform::report_file),
                                       std::string(jobs_file), std::string(cluster_file)};
  const platform::ResultsFolder folder(options.out, files);

  ProgressLine progress;
  cluster::Outcome outcome = cluster::run_study(loaded.study, *stop.flag(), [&](cluster::LogTime simulated) {
    if (progress.is_due()) progress.show(cluster::log_time_text(cluster::seconds_of(simulated)));
  });
  progress.clear();
  const bool timed_out = outcome.cut_short && stop.timed_out();
  if (outcome.cut_short)
    outcome.notices.push_back(timed_out ? options.timeout_message() : "the run was stopped before its end");

  const cluster::StudyResults results{loaded, outcome};
  std::vector<std::string> notices = results.notices();
  publish_and_print(
      folder, options.out, notices, [&] { write_results(results, options, folder.drafts(), notices); },
      [&] {
        print_notices(notices);
        fmt::print("{}", results.table());
      });
  if (!loaded.study.fill)
    fmt::print("{}", simulated_sentence(cluster::log_time_text(cluster::seconds_of(outcome.end)), outcome.cut_short));
  fmt::print("The results are in {}\n", options.out);
  if (timed_out) return exit_failed;
  return outcome.cut_short ? exit_by_signal + stop.signal() : exit_success;
}

}  // namespace

int run_jobs(const RunOptions& options, const platform::ScenarioDocument& document) {
  refuse_options_for_tenants(options);
  const StopRequest stop;
  if (const std::optional<Time> limit = options.time_limit()) stop.request_after(*limit);
  try {
    return schedule(options, document, stop);
  } catch (const Interrupted&) {
    if (stop.timed_out()) throw Error(options.timeout_message() + " before the first job");
    throw;
  }
}

}  // namespace gpuvp::apps
