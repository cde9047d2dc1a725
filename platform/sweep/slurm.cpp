#include "platform/sweep/slurm.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/child_process.h"
#include "base/error.h"
#include "base/files.h"
#include "base/split.h"

namespace gpuvp::platform::sweep {
namespace {

constexpr Bytes largest_output = 64_MiB;

constexpr std::string_view own_options[] = {"array", "job-name", "output",   "error",    "chdir",
                                            "wrap",  "wait",     "clusters", "test-only"};
constexpr std::string_view end_states[] = {"BOOT_FAIL", "CANCELLED", "COMPLETED",     "DEADLINE", "FAILED",
                                           "NODE_FAIL", "PREEMPTED", "OUT_OF_MEMORY", "TIMEOUT"};
/// AssocMaxSubmitJobLimit, QOSMaxSubmitJobPerUserLimit, AssocGrpSubmitJobsLimit and their like; and MaxJobCount.
constexpr std::string_view signs_of_no_room[] = {"SubmitJob", "temporarily unavailable", "Unable to create job record"};
/// After these, the controller may or may not have the job.
constexpr std::string_view signs_of_no_answer[] = {"timed out", "Unable to contact", "Zero Bytes", "Communication"};
/// With these a user's shell would hide the sweep's jobs from it, or make it wait for them.
constexpr std::string_view unwanted_variables[] = {"SQUEUE_ACCOUNT", "SQUEUE_LICENSES", "SQUEUE_PARTITION",
                                                   "SQUEUE_QOS",     "SBATCH_WAIT",     "SBATCH_CLUSTERS"};

template <std::size_t count>
bool has_any(std::string_view text, const std::string_view (&parts)[count]) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool starts_with_digit(const std::string& text) { return std::isdigit(static_cast<unsigned char>(text[0])) != 0; }

Finished run_command(const std::vector<std::string>& words, const std::atomic<bool>* stop) {
  const TemporaryFolder scratch;
  // A name with no value removes the variable.
  ChildProcess child({words, {std::begin(unwanted_variables), std::end(unwanted_variables)}}, scratch.path() / "log");
  const int exit_code = child.wait(stop);
  if (exit_code == ChildProcess::not_started) {
    throw UnavailableError(
        fmt::format("--slurm: {}. Run this on one of the cluster's login nodes, or leave --slurm out", child.output()));
  }
  return {exit_code, exit_code == 0 ? read_file(scratch.path() / "log", largest_output) : child.output()};
}

[[noreturn]] void fail_for_no_answer(const std::string& command, const Finished& finished) {
  throw UnavailableError(fmt::format("--slurm: {} failed: {}\nWhen the cluster answers again, the same command goes on",
                                     command, finished.output));
}

/// Of `scontrol show config`, where it is "NAME = 5" or one of a list of "NAME=5".
std::optional<std::size_t> setting_in(const std::string& configuration, std::string_view name) {
  const std::vector<std::string> words = split_words(configuration, " =,\n");
  const auto found = std::ranges::find(words, name);
  if (words.end() - found < 2 || !starts_with_digit(found[1])) return std::nullopt;
  return std::strtoull(found[1].c_str(), nullptr, 10);
}

}  // namespace

std::string parse_sbatch_option(const std::string& option) {
  const std::string bare = option.substr(std::min(option.find_first_not_of('-'), option.size()));
  const std::string name = bare.substr(0, bare.find('='));
  if (name.size() < 2 || name.find(' ') != std::string::npos) {
    throw InputError(fmt::format("\"{}\" is not one of sbatch's long options. Write it like partition=gpu", option));
  }
  if (std::ranges::count(own_options, name) > 0) {
    throw InputError(fmt::format("a sweep could not follow its jobs with \"{}\". Leave it out", name));
  }
  return "--" + bare;
}

bool ArrayTask::has_ended() const { return std::ranges::count(end_states, state) > 0; }

std::string Slurm::output_of(const std::vector<std::string>& words) const {
  Finished finished = run_command(words, stop_);
  if (finished.exit_code != 0) fail_for_no_answer(words.front(), finished);
  return std::move(finished.output);
}

std::size_t Slurm::largest_array() const {
  constexpr std::size_t usual_size = 1001;
  const std::string configuration = output_of({"scontrol", "show", "config"});
  std::size_t size = setting_in(configuration, "MaxArraySize").value_or(usual_size);
  if (size == 0) throw UnavailableError("--slurm: this cluster allows no job arrays: its MaxArraySize is 0");
  size = std::min(size, setting_in(configuration, "max_array_tasks").value_or(size));
  // An array that cannot fit in the controller's table makes sbatch try for minutes.
  return std::clamp<std::size_t>(setting_in(configuration, "MaxJobCount").value_or(2 * size) / 2, 1, size);
}

std::optional<std::string> Slurm::submit(const JobArray& array) const {
  std::vector<std::string> words{"sbatch"};
  words.insert(words.end(), sbatch_options_.begin(), sbatch_options_.end());
  // The script opens its own log, since Slurm would expand each % and \ in the name of one.
  words.insert(words.end(), {"--parsable", "--job-name=" + array.name, "--output=/dev/null", "--error=/dev/null",
                             fmt::format("--array=0-{}{}", array.size - 1,
                                         array.most_at_once ? fmt::format("%{}", *array.most_at_once) : ""),
                             array.script});
  words.insert(words.end(), array.arguments.begin(), array.arguments.end());
  const Finished finished = run_command(words, stop_);
  if (finished.exit_code == 0) {
    // A site's own messages come before it.
    const std::vector<std::string> lines = split_words(finished.output, "\n");
    return lines.empty() ? array.name : lines.back().substr(0, lines.back().find(';'));
  }
  if (has_any(finished.output, signs_of_no_room)) return std::nullopt;
  if (has_any(finished.output, signs_of_no_answer)) fail_for_no_answer("sbatch", finished);
  throw InputError(fmt::format("--slurm: {}\nGive sbatch what it needs with --sbatch, as in --sbatch partition=gpu",
                               finished.output));
}

std::vector<ArrayTask> Slurm::tasks_of(const std::vector<std::string>& array_names) const {
  std::string names;
  for (const std::string& name : array_names) names += (names.empty() ? "" : ",") + name;
  const std::string output = output_of({"squeue", "--noheader", "--array", "--all", "--states=all", "--name=" + names,
                                        fmt::format("--user={}", ::getuid()), "--format=%j|%K|%F|%T|%r"});
  std::vector<ArrayTask> tasks;
  for (const std::string& line : split_words(output, "\n")) {
    const std::vector<std::string> fields = split_fields(line, '|');
    if (fields.size() < 5 || !starts_with_digit(fields[1])) continue;
    tasks.push_back(
        {fields[0], std::strtoull(fields[1].c_str(), nullptr, 10), fields[2] + "_" + fields[1], fields[3], fields[4]});
  }
  return tasks;
}

void Slurm::cancel(const std::vector<std::string>& task_ids) const {
  std::vector<std::string> words{"scancel"};
  words.insert(words.end(), task_ids.begin(), task_ids.end());
  // It fails for a task that has just ended, which is as good.
  run_command(words, stop_);
}

}  // namespace gpuvp::platform::sweep
