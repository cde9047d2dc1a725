// Each job array has a name of its own, and a file of that name: its format, and then a line for each task with the
// point's fingerprint and folder. It is written before sbatch is called, so however a sweep ends, the next can ask for
// its jobs.
#include "platform/sweep/slurm_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "base/child_process.h"
#include "base/error.h"
#include "base/split.h"
#include "platform/sweep/slurm.h"

namespace gpuvp::platform::sweep {
namespace {

namespace fs = std::filesystem;
using State = PointRun::State;
using WallClock = std::chrono::steady_clock;

constexpr std::string_view list_format = "gpuvp array 1\n";
constexpr Bytes largest_list = 16_MiB;
constexpr int most_failures_in_a_row = 10;
constexpr std::string_view name_prefix = "gpuvp-";
constexpr std::string_view passing_reasons[] = {"None", "Priority", "Resources", "JobArrayTaskLimit", "Prolog"};

/// Nothing of the user's is written into it, so nothing needs quoting.
constexpr std::string_view script = R"sh(#!/bin/sh
# Arguments: the folder of the points, the array's list of them, and the command that runs one.
point=$1/$(sed -n "$((SLURM_ARRAY_TASK_ID + 2))s/.* //p" "$2")
shift 2
exec "$@" "$point" >>"$point/run.log" 2>&1
)sh";

std::string why_no_outcome(const std::string& state) {
  if (state == "TIMEOUT") return "Slurm ended it at its time limit. Ask for more with --sbatch time=LIMIT";
  if (state == "OUT_OF_MEMORY") return "Slurm ended it for want of memory. Ask for more with --sbatch mem=SIZE";
  if (state == "FAILED" || state == "COMPLETED") {
    return "its Slurm task left no outcome. See its run.log; if it has none, the nodes cannot reach the results folder";
  }
  return fmt::format("Slurm ended it as {}", state);
}

class SlurmRuns {
 public:
  SlurmRuns(Sweep& sweep, const Slurm& slurm, std::optional<std::size_t> most_at_once, const Watch& watch)
      : sweep_(sweep), slurm_(slurm), most_at_once_(most_at_once), watch_(watch) {}

  void run() {
    fs::create_directories(lists_);
    take_over();
    if (is_done()) return;
    replace_file(lists_ / "point.sh", script);
    largest_array_ = slurm_.largest_array();
    for (submit_waiting(); !is_done(); submit_waiting()) {
      pause();
      follow();
    }
  }

 private:
  /// By index. Null stands for a task that has ended, or is no point of this sweep.
  using Tasks = std::vector<PointRun*>;

  bool is_done() const { return arrays_.empty() && sweep_.count(State::waiting) == 0; }

  /// The lines of each array's list, by its name.
  std::map<std::string, std::vector<std::string>> read_lists() const {
    std::map<std::string, std::vector<std::string>> lines;
    for (const fs::directory_entry& entry : fs::directory_iterator(lists_)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with(name_prefix) || entry.path().has_extension()) continue;
      const std::string list = read_file(entry.path(), largest_list);
      if (list.starts_with(list_format)) lines[name] = split_words(list.substr(list_format.size()), "\n");
    }
    return lines;
  }

  void take_over() {
    std::map<std::string, std::vector<std::string>> lines = read_lists();
    if (lines.empty()) return;
    std::vector<std::string> names;
    for (const auto& [name, list] : lines) names.push_back(name);
    std::map<std::string, PointRun*> by_folder;
    for (PointRun& run : sweep_.runs()) by_folder[run.point.name] = &run;

    std::set<std::string> alive;
    std::vector<std::string> outdated;
    for (const ArrayTask& task : slurm_.tasks_of(names)) {
      if (task.has_ended() || task.index >= lines[task.array_name].size()) continue;
      alive.insert(task.array_name);
      const std::string& line = lines[task.array_name][task.index];
      const auto found = by_folder.find(line.substr(line.find(' ') + 1));
      if (found == by_folder.end()) continue;
      PointRun& run = *found->second;
      if (!line.starts_with(run.task.fingerprint)) {
        outdated.push_back(task.id);
      } else if (run.state == State::waiting) {
        arrays_.try_emplace(task.array_name, lines[task.array_name].size()).first->second[task.index] = &run;
        run.state = State::running;
      }
    }
    if (!outdated.empty()) slurm_.cancel(outdated);
    for (const std::string& name : names) {
      if (!alive.contains(name)) fs::remove(lists_ / name);
    }
    // A task may have ended since the sweep first looked at its folder.
    for (PointRun& run : sweep_.runs()) {
      if (run.state == State::waiting && run.folder.is_finished(run.task.fingerprint)) run.state = State::finished;
    }
    if (const std::size_t count = sweep_.count(State::running); count > 0) {
      watch_.on_notice(fmt::format("Slurm still has {} of the points, which are not submitted again", count));
    }
  }

  void submit_waiting() {
    // Slurm limits how many tasks of one array run at once, but not how many of several do.
    while (!most_at_once_ || arrays_.empty()) {
      Tasks tasks;
      for (PointRun& run : sweep_.runs()) {
        if (run.state == State::waiting && tasks.size() < largest_array_) tasks.push_back(&run);
      }
      if (tasks.empty()) return;
      if (submit(tasks)) continue;
      notice_once("Slurm takes no more jobs for now. The other points are submitted as there is room");
      // With none of its own jobs in the way, the limit itself may be smaller than the array.
      if (!arrays_.empty() || tasks.size() == 1) return;
      largest_array_ = tasks.size() / 2;
    }
  }

  bool submit(const Tasks& tasks) {
    std::random_device random;
    const std::string name = fmt::format("{}{:08x}{:04x}", name_prefix, random(), random() >> 16);
    std::string list(list_format);
    for (const PointRun* run : tasks) {
      run->folder.assign(run->task);
      list += fmt::format("{} {}\n", run->task.fingerprint, run->point.name);
    }
    replace_file(lists_ / name, list);
    JobArray array{name, tasks.size(), most_at_once_, lists_ / "point.sh", {sweep_.folder(), lists_ / name}};
    std::ranges::copy(point_command(), std::back_inserter(array.arguments));
    const std::optional<std::string> id = slurm_.submit(array);
    if (!id) {
      fs::remove(lists_ / name);
      return false;
    }
    for (PointRun* run : tasks) run->state = State::running;
    arrays_[name] = tasks;
    watch_.on_notice(fmt::format("submitted Slurm job {}, an array of {}", *id, tasks.size()));
    return true;
  }

  /// The longer the sweep takes, the more seldom it troubles the controller.
  void pause() const {
    const auto now = WallClock::now();
    const auto end = now + std::clamp<WallClock::duration>((now - start_) / 10, 250ms, 30s);
    watch_.on_progress();
    while (WallClock::now() < end) pause_briefly(watch_.stop);
  }

  void follow() {
    std::vector<std::string> names;
    for (const auto& [name, tasks] : arrays_) names.push_back(name);
    if (names.empty()) return;
    std::map<std::pair<std::string, std::size_t>, ArrayTask> known;
    try {
      for (const ArrayTask& task : slurm_.tasks_of(names)) known[{task.array_name, task.index}] = task;
      failures_in_a_row_ = 0;
    } catch (const UnavailableError&) {
      // A busy or restarting controller often misses an answer.
      if (++failures_in_a_row_ == most_failures_in_a_row) throw;
      return;
    }
    for (auto& [name, tasks] : arrays_) {
      for (std::size_t index = 0; index < tasks.size(); ++index) {
        const auto task = known.find({name, index});
        // One that is cancelled before it starts leaves no record.
        update(tasks[index], task != known.end() ? task->second : ArrayTask{.state = "CANCELLED"});
      }
    }
    std::erase_if(arrays_, [](const auto& array) { return std::ranges::none_of(array.second, std::identity()); });
  }

  void update(PointRun*& run, const ArrayTask& task) {
    if (run == nullptr) return;
    if (task.has_ended()) {
      std::exchange(run, nullptr)->collect(why_no_outcome(task.state));
    } else if (task.state == "PENDING" && std::ranges::count(passing_reasons, task.reason) == 0) {
      notice_once(fmt::format("Slurm keeps some points waiting, for the reason: {}", task.reason));
    }
  }

  void notice_once(const std::string& text) {
    if (notices_.insert(text).second) watch_.on_notice(text);
  }

  Sweep& sweep_;
  const Slurm& slurm_;
  std::optional<std::size_t> most_at_once_;
  const Watch& watch_;
  fs::path lists_ = sweep_.folder() / ".gpuvp-slurm";
  WallClock::time_point start_ = WallClock::now();
  std::map<std::string, Tasks> arrays_;  ///< by name; each has a task that has not ended
  std::size_t largest_array_ = 0;
  int failures_in_a_row_ = 0;
  std::set<std::string> notices_;
};

}  // namespace

void run_on_slurm(Sweep& sweep, const std::vector<std::string>& sbatch_options, std::optional<std::size_t> most_at_once,
                  const Watch& watch) {
  try {
    SlurmRuns(sweep, Slurm(sbatch_options, watch.stop), most_at_once, watch).run();
  } catch (const Interrupted&) {
    return;
  }
}

}  // namespace gpuvp::platform::sweep
