#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "apps/gpuvp/commands.h"
#include "base/error.h"

namespace gpuvp::apps {
namespace {

int dispatch(std::vector<std::string> arguments) {
  // A compiler's arguments are not for CLI11 to judge.
  if (!arguments.empty() && arguments.front() == "cc") return cc({arguments.begin() + 1, arguments.end()});

  CLI::App app("A virtual platform for GPU servers.", "gpuvp");
  app.set_version_flag("--version", "gpuvp " GPUVP_VERSION);
  app.require_subcommand(1);
  app.add_subcommand("cc", "Builds a program for the simulated cores; takes nvcc's and g++'s arguments");

  InspectOptions inspect_options;
  CLI::App* inspect_command = app.add_subcommand("inspect", "Show what a trace holds, and what in it cannot be used");
  inspect_command->add_option("FILE", inspect_options.file, "A PyTorch profiler trace or an Nsight Systems export")
      ->required();
  inspect_command->add_flag("--json", inspect_options.json, "Print JSON");

  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_success : exit_bad_input;
  }
  if (inspect_command->parsed()) return inspect(inspect_options);
  return exit_success;
}

int report(const std::exception& error, ExitCode code) {
  fmt::print(stderr, "gpuvp: {}\n", error.what());
  return code;
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  using namespace gpuvp::apps;
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const gpuvp::InputError& error) {
    return report(error, exit_bad_input);
  } catch (const gpuvp::UnavailableError& error) {
    return report(error, exit_unavailable);
  } catch (const std::exception& error) {
    return report(error, exit_failed);
  }
}
