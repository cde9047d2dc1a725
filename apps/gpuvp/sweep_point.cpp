#include "apps/gpuvp/sweep_point.h"

#include <fmt/core.h>

#include "apps/gpuvp/commands.h"
#include "apps/gpuvp/run.h"
#include "platform/sweep/figures.h"
#include "platform/sweep/plan.h"
#include "platform/sweep/point_folder.h"

namespace gpuvp::apps {
namespace {

namespace fs = std::filesystem;
using namespace platform::sweep;

std::vector<std::string> run_words(const Task& task, const fs::path& folder) {
  const std::string scenario = task.scenario;
  std::vector<std::string> words{scenario.starts_with('-') ? "./" + scenario : scenario, "--out=" + folder.string()};
  for (const std::string& change : task.overrides) words.push_back("--set=" + change);
  words.insert(words.end(), task.options.begin(), task.options.end());
  return words;
}

/// A point may start hours after the sweep, and its results must be those of the files that the others had.
void refuse_changed_scenario(const Task& task) {
  if (ScenarioDigests().of(outline_scenario(task.scenario, task.overrides)) == task.scenario_digest) return;
  throw Error("the scenario, or a file that it names, was changed during the sweep. Run the sweep again");
}

int run_task(const PointFolder& folder, const Task& task) {
  fs::current_path(task.current_folder);
  const auto uses = std::make_shared<platform::FileUses>();
  const fs::file_time_type started = fs::file_time_type::clock::now();
  CommandLine line("run", "", run_words(task, folder.path()));
  const int exit_code = run_noting_files(line, uses);
  if (exit_code > exit_by_signal) return exit_code;
  refuse_changed_scenario(task);
  if (exit_code == exit_success) {
    folder.record_success(task, uses->all(), started);
  } else {
    folder.record_failure(task, read_summary(folder.summary()).failure);
  }
  return exit_code;
}

}  // namespace

int run_sweep_point(const fs::path& path) {
  const PointFolder folder(fs::absolute(path));
  const FileDescriptor lock = folder.lock();
  const Task task = folder.task();
  if (folder.is_finished(task.fingerprint)) return exit_success;
  try {
    return run_task(folder, task);
  } catch (const std::runtime_error& error) {
    folder.record_failure(task, error.what());
    throw;
  }
}

}  // namespace gpuvp::apps
