#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "apps/gpuvp/commands.h"
#include "base/error.h"

namespace gpuvp::apps {
namespace {

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Simulate a scenario, or one program");
  command->add_option("FILE", options.file, "A scenario (.yaml), a source file (.cu, .cpp, .c) or a built program")
      ->required();
  command->add_option("--backend", options.backend, "What runs the kernels: auto (the default), cpu or cuda");
  command->add_option("--set", options.overrides, "Override a scenario key")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command->add_option("--out", options.out, "The results folder (default: gpuvp-results)")->type_name("DIR");
  command->add_option("--timeout", options.timeout, "Fail the run after this much wall-clock time, such as 60s")
      ->type_name("TIME");
  command->allow_extras();
  command->footer("Examples:\n  gpuvp run saxpy.cu -- 1000000\n  gpuvp run shared.yaml --set gpu.sharing=mps");
  return command;
}

int dispatch(std::vector<std::string> arguments) {
  // A compiler's arguments are not for CLI11 to judge.
  if (!arguments.empty() && arguments.front() == "cc") return cc({arguments.begin() + 1, arguments.end()});

  CLI::App app("A virtual platform for GPU servers.", "gpuvp");
  app.set_version_flag("--version", "gpuvp " GPUVP_VERSION);
  app.require_subcommand(1);

  RunOptions run_options;
  const CLI::App* run_command = add_run(app, run_options);
  app.add_subcommand("cc", "Build a program for the simulated cores; takes nvcc's and g++'s arguments");

  InspectOptions inspect_options;
  CLI::App* inspect_command = app.add_subcommand("inspect", "Show what a trace holds, and what in it cannot be used");
  inspect_command->add_option("FILE", inspect_options.file, "A PyTorch profiler trace or an Nsight Systems export")
      ->required();
  inspect_command->add_flag("--json", inspect_options.json, "Print JSON");

  // Nor are a program's.
  if (const auto mark = std::ranges::find(arguments, "--"); mark != arguments.end() && arguments.front() == "run") {
    run_options.program_arguments.assign(mark + 1, arguments.end());
    arguments.erase(mark, arguments.end());
  }

  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_success : exit_bad_input;
  }
  run_options.stray_arguments = run_command->remaining();
  if (run_command->parsed()) return run(run_options);
  return inspect_command->parsed() ? inspect(inspect_options) : exit_bad_input;
}

/// A closed one's number would go to the next file that is opened.
void open_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

int report(const std::exception& error, int code) {
  fmt::print(stderr, "gpuvp: {}\n", error.what());
  return code;
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  using namespace gpuvp::apps;
  open_closed_standard_streams();
  // A limit on file size then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const gpuvp::Interrupted& error) {
    return report(error, exit_by_signal + SIGINT);
  } catch (const gpuvp::InputError& error) {
    return report(error, exit_bad_input);
  } catch (const gpuvp::UnavailableError& error) {
    return report(error, exit_unavailable);
  } catch (const std::exception& error) {
    return report(error, exit_failed);
  }
}
