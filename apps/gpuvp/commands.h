#pragma once

#include "apps/gpuvp/command_line.h"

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

// One function per subcommand, each in a file of its own and with a row in main.cpp's table. It declares its options,
// parses them, and returns its exit code or throws an Error for main() to report.
int run(CommandLine& line);
int sweep(CommandLine& line);
int cc(CommandLine& line);
int inspect(CommandLine& line);
int calibrate(CommandLine& line);
int measure(CommandLine& line);
int validate(CommandLine& line);
int lab(CommandLine& line);
int serve(CommandLine& line);

}  // namespace gpuvp::apps
