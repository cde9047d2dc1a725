#pragma once

#include <optional>
#include <string>
#include <vector>

/// One function per subcommand. Each returns its exit code, or throws an Error for main() to report.
namespace gpuvp::apps {

enum ExitCode : int {
  exit_success = 0,
  exit_failed = 1,
  exit_bad_input = 2,
  exit_unavailable = 3,
  /// `run PROGRAM` passes the program's own codes through, so its own failures need one apart.
  exit_not_the_program = 125,
  /// Shells report death by a signal as this plus its number.
  exit_by_signal = 128,
};

struct RunOptions {
  std::string file;
  std::vector<std::string> program_arguments;
  std::vector<std::string> stray_arguments;  ///< that are no option, and came before any `--`
  std::vector<std::string> overrides;        ///< KEY=VALUE
  std::string backend = "auto";
  std::string out = "gpuvp-results";
  std::optional<std::string> timeout;
};
int run(const RunOptions& options);

int cc(const std::vector<std::string>& arguments);

struct InspectOptions {
  std::string file;
  bool json = false;
};
int inspect(const InspectOptions& options);

}  // namespace gpuvp::apps
