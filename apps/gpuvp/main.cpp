#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "apps/gpuvp/commands.h"
#include "base/choices.h"
#include "base/error.h"
#include "base/files.h"

namespace gpuvp::apps {
namespace {

using Action = int (*)(CommandLine&);

struct Command {
  std::string_view name;
  Action action;  ///< null if this build lacks it
  std::string_view summary;
};

consteval Action with_simulator(Action action) {
  constexpr int has_simulator = GPUVP_SIMULATOR;
  return has_simulator != 0 ? action : nullptr;
}

constexpr Command commands[] = {
    {"run", with_simulator(run), "Simulate a scenario, or one program"},
    {"sweep", with_simulator(sweep), "Run a scenario with every combination of some values, here or on Slurm"},
    {"cc", with_simulator(cc), "Build a program for the simulated cores; takes nvcc's and g++'s arguments"},
    {"inspect", with_simulator(inspect),
     "Show what a trace, a job log or a recording holds, and what in it cannot be used"},
    {"serve", serve, "Lend this machine's GPUs, or its cores, to simulations elsewhere"},
    {"calibrate", calibrate, "Measure the real GPU, and write a GPU description"},
    {"measure", measure, "Run a scenario's tenants on the real GPU, and keep their timing"},
    {"validate", with_simulator(validate), "Compare a scenario's simulated timing with the real one"},
    {"lab", with_simulator(lab), "List the labs of the course, start one, or mark it"},
};

void print_usage(std::FILE* stream) {
  fmt::print(stream, "A virtual platform for GPU servers.\nUsage: gpuvp COMMAND [ARGUMENTS]\n\n");
  for (const Command& command : commands) {
    fmt::print(stream, "  {:<11}{}\n", command.name,
               command.action != nullptr ? command.summary : "(not in this build)");
  }
  fmt::print(stream, "\nSee also: gpuvp COMMAND --help, gpuvp --version\n");
  const std::filesystem::path shared = executable_folder().parent_path() / "share";
  if (exists(shared / "gpuvp/examples")) fmt::print(stream, "Examples: {}\n", (shared / "gpuvp/examples").string());
  if (exists(shared / "doc/gpuvp")) fmt::print(stream, "Manual:   {}\n", (shared / "doc/gpuvp/README.md").string());
}

const Command& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  if (name.find_first_of("./") != std::string_view::npos) {
    throw InputError(fmt::format("a command comes before the file, as in: gpuvp run {}", name));
  }
  throw InputError(unknown_choice("command", name, names));
}

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    print_usage(stderr);
    return exit_bad_input;
  }
  if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
    print_usage(stdout);
    return exit_success;
  }
  if (words.front() == "--version") {
    fmt::print("gpuvp {}\n", GPUVP_VERSION);
    return exit_success;
  }
  const Command& command = find_command(words.front());
  if (command.action == nullptr) {
    throw InputError(fmt::format(
        "\"{}\" needs the simulator, and this gpuvp was built without it, for a GPU host. Use one that was built with: "
        "cmake --preset default",
        command.name));
  }
  CommandLine line(command.name, command.summary, {words.begin() + 1, words.end()});
  return command.action(line);
}

/// What `gpuvp inspect --json > FILE` leaves on a full disk must not pass for its result.
int flushing_output(int exit_code) {
  if (std::fflush(stdout) == 0 || exit_code != exit_success) return exit_code;
  throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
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
  // If whoever started gpuvp ignores it, no child would leave its status.
  std::signal(SIGCHLD, SIG_DFL);
  try {
    return flushing_output(dispatch({argv + 1, argv + argc}));
  } catch (const HelpShown&) {
    return exit_success;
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
