// Simulates ResNet-50 inference and BERT training on one GPU, against real time: bench_trace_sharing [REFERENCE_FOLDER]

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/benchmarks/measuring.h"
#include "base/files.h"
#include "platform/machine/child_run.h"
#include "platform/scenario/scenario.h"
#include "platform/traces/player/preparation.h"

namespace gpuvp::apps {
namespace {

constexpr Time short_run = 5s;
constexpr double least_speed = 10;
constexpr double most_growth = 11;

/// Of all simulations so far: each runs in a child process.
Usage usage() { return usage_so_far(RUSAGE_CHILDREN); }

/// The best of three runs.
Usage simulate_for(platform::RunPlan& plan, Time duration) {
  plan.scenario.duration = duration;
  double best = HUGE_VAL;
  for (int run = 0; run < 3; ++run) {
    const double before = usage().seconds;
    platform::execute_in_child(plan);
    best = std::min(best, usage().seconds - before);
  }
  return {best, usage().peak_memory};
}

/// Returns whether the targets are met. Each run writes its timeline, as a user's does.
bool measure(const std::filesystem::path& reference, std::string_view policy) {
  const TemporaryFolder folder;
  std::filesystem::create_directory_symlink(std::filesystem::absolute(reference / "h100/traces"),
                                            folder.path() / "traces");
  replace_file(folder.path() / "scenario.yaml", fmt::format(R"(
gpu: {{sharing: {}}}
tenants:
  resnet50: {{trace: traces/resnet50_batch128.json.gz, step_time: 15.331ms}}
  bert: {{trace: traces/bert_training.json.gz, step_time: 60.133ms}}
)",
                                                            policy));
  const std::atomic<bool> stop = false;
  platform::RunPlan plan{.scenario = platform::read_scenario(folder.path() / "scenario.yaml"),
                         .output_folder = folder.path(),
                         .stop = &stop};
  plan.replays = platform::prepare_replays(plan.scenario, plan.scenario.notices);

  const Usage brief = simulate_for(plan, short_run);
  const Usage longer = simulate_for(plan, 10 * short_run);
  const double speed = to_seconds(short_run) / brief.seconds;
  const double growth = longer.seconds / brief.seconds;
  fmt::print(
      "{:<10}  {:.1f} times real time (at least {}); ten times as long costs {:.1f} times (at most {}); {}, then {}\n",
      policy, speed, least_speed, growth, most_growth, to_text(brief.peak_memory), to_text(longer.peak_memory));
  return speed >= least_speed && growth <= most_growth;
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  return gpuvp::apps::run_benchmark("bench_trace_sharing", [&] {
    const std::filesystem::path reference = argc > 1 ? argv[1] : "reference";
    bool met = true;
    for (const char* policy : {"time-slice", "mps"}) met = gpuvp::apps::measure(reference, policy) && met;
    return met;
  });
}
