#include "tests/platform/debug/debugged_run.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "tests/platform/debug/debuggee.h"

namespace gpuvp::tests {
namespace {

std::vector<std::string> with_case(std::vector<std::string> options, const std::string& name) {
  options.insert(options.end(), {"--", name});
  return options;
}

}  // namespace

DebuggedRun::DebuggedRun(const std::string& name, std::vector<std::string> options)
    : DebuggedRun(source_path(debuggee), with_case(std::move(options), name), "") {}

DebuggedRun::DebuggedRun(const std::string& file, const std::vector<std::string>& options,
                         const std::string& scenario) {
  if (!scenario.empty()) workspace_.write(file, scenario);
  std::vector<std::string> command{build_path("bin/gpuvp"), "run", file, "--backend", "cpu", "--gdb", "0"};
  command.insert(command.end(), options.begin(), options.end());
  process_ = workspace_.start(command);
  await_port();
}

DebuggedRun::~DebuggedRun() {
  if (process_ == 0) return;
  ::kill(process_, SIGTERM);
  finish();
}

void DebuggedRun::await_port() {
  constexpr std::string_view mark = "target remote 127.0.0.1:";
  workspace_.await("../err");
  while (::waitpid(process_, nullptr, WNOHANG) == 0) {
    const std::string text = workspace_.read("../err");
    if (const std::size_t at = text.find(mark); at != std::string::npos && text.ends_with('\n')) {
      port_ = std::stoi(text.substr(at + mark.size()));
      return;
    }
    ::usleep(10'000);
  }
  throw std::runtime_error("the run never waited for GDB: " + workspace_.read("../err"));
}

pid_t DebuggedRun::start_gdb(const std::vector<std::string>& commands) const {
  std::vector<std::string> command{"gdb-multiarch", "-nx", "-batch", "-ex", "set remotetimeout 120"};
  command.insert(command.end(), {"-ex", "target remote 127.0.0.1:" + std::to_string(port_)});
  for (const std::string& each : commands) command.insert(command.end(), {"-ex", each});
  return gdb_workspace_.start(command);
}

std::string DebuggedRun::wait_for_gdb(pid_t gdb) const {
  const Outcome outcome = gdb_workspace_.wait_for(gdb);
  return outcome.out + outcome.err;
}

Outcome DebuggedRun::finish() { return workspace_.wait_for(std::exchange(process_, 0)); }

}  // namespace gpuvp::tests
