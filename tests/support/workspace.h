#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/files.h"
#include "tests/support/json.h"

namespace gpuvp::tests {

struct Outcome {
  int exit_code = 0;  ///< 128 plus the signal, if one ended it
  std::string out, err;
};

/// A user's empty folder, in which commands run as they would from a shell.
class Workspace {
 public:
  Workspace();

  std::filesystem::path path(const std::filesystem::path& name = {}) const { return root_.path() / "work here" / name; }
  void write(const std::filesystem::path& name, const std::string& content) const;
  std::string read(const std::filesystem::path& name) const;
  /// Waits for a running command to make the file. False if none comes.
  bool await(const std::filesystem::path& name) const;

  /// Starts a command in a process group of its own, with `input` coming down a pipe. One runs at a time.
  pid_t start(const std::vector<std::string>& command, const std::string& input = {}) const;
  Outcome wait_for(pid_t process) const;
  Outcome execute(const std::vector<std::string>& command, const std::string& input = {}) const {
    return wait_for(start(command, input));
  }

  /// `gpuvp ARGUMENTS`
  Outcome gpuvp(std::vector<std::string> arguments, const std::string& input = {}) const;
  /// `gpuvp run` on the `cpu` back end, for a source file of the project's.
  Outcome run_program(const std::filesystem::path& source, const std::vector<std::string>& arguments = {},
                      const std::vector<std::string>& options = {}) const;
  /// The same for a scenario, in which $SOURCE stands for the project's folder.
  Outcome run_scenario(const std::string& yaml, const std::vector<std::string>& options = {}) const;
  /// Writes the scenario, and returns the command that `run_scenario` would run.
  std::vector<std::string> scenario_command(std::string yaml, const std::vector<std::string>& options = {}) const;
  /// Of the last run.
  Json summary() const { return Json(read("gpuvp-results/summary.json")); }

 private:
  TemporaryFolder root_;
};

/// Its children, then theirs, and so on.
std::vector<pid_t> descendants_of(pid_t process);

/// Whether gpuvp was built with the CUDA Toolkit. Tests of CUDA programs skip without it.
bool has_cuda_toolkit();

}  // namespace gpuvp::tests
