// What report.html costs: the time to make it, its size, and the time to open it. Run it in the project's folder.

#include "platform/results/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "apps/benchmarks/measuring.h"
#include "base/error.h"
#include "base/files.h"
#include "platform/machine/child_run.h"
#include "platform/traces/player/preparation.h"

namespace gpuvp::apps {
namespace {

namespace fs = std::filesystem;

constexpr Time million_kernels = 12s, next_to_nothing = 1ms;
constexpr std::uintmax_t largest_page = 20'000'000;
constexpr double most_added_to_a_start = 0.005, longest_opening = 3;

double processor_seconds() { return usage_so_far().seconds + usage_so_far(RUSAGE_CHILDREN).seconds; }

struct Costs {
  std::uint64_t kernels = 0;
  double bare = HUGE_VAL, with_files = HUGE_VAL;
};

/// The best of three runs that write nothing, and of three that write the timeline and the report in `folder`.
Costs simulate_for(platform::RunPlan& plan, Time duration, const fs::path& folder) {
  plan.scenario.duration = duration;
  Costs costs;
  for (int run = 0; run < 6; ++run) {
    const bool writes = run % 2 == 1;
    plan.output_folder = writes ? folder : fs::path();
    const double before = processor_seconds();
    platform::Results results = platform::execute_in_child(plan).results;
    if (writes) {
      platform::Report report("scenario.yaml");
      report.add_setup(plan.scenario);
      report.add_run(results);
      if (const auto notice = report.write(folder)) throw Error(*notice);
    }
    double& best = writes ? costs.with_files : costs.bare;
    best = std::min(best, processor_seconds() - before);
    costs.kernels = 0;
    for (const platform::TenantResult& tenant : results.tenants) costs.kernels += tenant.gpu.kernels;
  }
  return costs;
}

/// Wall-clock time for Chromium to start, draw the page and end: the best of three.
double seconds_to_draw(const fs::path& folder, const std::string& page) {
  const std::string command = fmt::format(
      "cd '{}' && chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
      "--disable-component-update --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND' {} --user-data-dir=profile "
      "--window-size=1280,900 --screenshot=page.png {} >/dev/null 2>&1",
      folder.string(), ::geteuid() == 0 ? "--no-sandbox" : "", page);
  const auto draw = [&] {
    if (std::system(command.c_str()) != 0) throw Error("chromium did not run. Install it with: scripts/packages test");
  };
  double best = HUGE_VAL;
  for (int run = 0; run < 3; ++run) best = std::min(best, seconds_for(CLOCK_MONOTONIC, draw));
  return best;
}

bool meets_targets() {
  const TemporaryFolder folder;
  fs::create_directory_symlink(fs::absolute("reference/h100/traces"), folder.path() / "traces");
  replace_file(folder.path() / "scenario.yaml", R"(
gpu: {sharing: mps}
tenants:
  service: {trace: traces/resnet18_batch1.json.gz, replicas: 2}
  trainer: {trace: traces/bert_training.json.gz}
)");
  const std::atomic<bool> stop = false;
  platform::RunPlan plan{.scenario = platform::read_scenario(folder.path() / "scenario.yaml"), .stop = &stop};
  plan.replays = platform::prepare_replays(plan.scenario, plan.scenario.notices);

  const Costs brief = simulate_for(plan, next_to_nothing, folder.path());
  const double added_seconds = brief.with_files - brief.bare;
  fmt::print("A run of {} takes {:.1f} ms more with timeline.json and report.html (at most {})\n",
             to_text(next_to_nothing), 1e3 * added_seconds, 1e3 * most_added_to_a_start);

  const Costs large = simulate_for(plan, million_kernels, folder.path());
  const double added_share = large.with_files / large.bare - 1;
  const std::uintmax_t size = fs::file_size(folder.path() / platform::report_file);
  fmt::print("{} kernels take {:.2f} s, and {:.0f}% more with both files\n", large.kernels, large.bare,
             100 * added_share);
  fmt::print("Their report has {:.1f} MB (at most {})\n", static_cast<double>(size) / 1e6, largest_page / 1'000'000);

  const double empty = seconds_to_draw(folder.path(), "about:blank");
  const double opening = seconds_to_draw(folder.path(), std::string(platform::report_file)) - empty;
  fmt::print("It opens in {:.2f} s (at most {}), beyond the {:.2f} s that Chromium takes for an empty page\n", opening,
             longest_opening, empty);
  return added_seconds <= most_added_to_a_start && size <= largest_page && opening <= longest_opening;
}

}  // namespace
}  // namespace gpuvp::apps

int main() { return gpuvp::apps::run_benchmark("bench_report", gpuvp::apps::meets_targets); }
