#include "platform/machine/child_run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/child_process.h"
#include "base/error.h"
#include "base/files.h"
#include "platform/machine/outcome_codec.h"

namespace gpuvp::platform {
namespace {

/// The child's exit code says what its message is.
enum ChildExit : int { with_outcome, with_error, with_input_error, with_unavailable_error };

constexpr std::chrono::milliseconds between_checks{100};
constexpr std::chrono::seconds time_to_stop{10};

std::pair<ChildExit, std::string> attempt(const RunPlan& plan) {
  try {
    return {with_outcome, encode(execute(plan))};
  } catch (const InputError& error) {
    return {with_input_error, error.what()};
  } catch (const UnavailableError& error) {
    return {with_unavailable_error, error.what()};
  } catch (const std::exception& error) {
    return {with_error, error.what()};
  }
}

[[noreturn]] void be_the_child(const RunPlan& plan, pid_t parent, int pipe) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(with_error);
  // A failed write is the simulated program's to deal with.
  std::signal(SIGPIPE, SIG_IGN);
  const auto [exit_code, message] = attempt(plan);
  ::_exit(write_all(pipe, message) ? exit_code : with_error);
}

/// All that the child sends, or nothing if it had to be killed because it did not stop when asked.
std::optional<std::string> receive(int pipe, pid_t child, const std::atomic<bool>& stop) {
  std::string message;
  std::array<char, 1 << 16> chunk;
  for (std::chrono::milliseconds stopping{}; stopping < time_to_stop;) {
    pollfd readable{.fd = pipe, .events = POLLIN};
    if (::poll(&readable, 1, between_checks.count()) <= 0) {
      if (stop) stopping += between_checks;
      continue;
    }
    const ssize_t count = ::read(pipe, chunk.data(), chunk.size());
    if (count == 0) return message;
    if (count > 0) message.append(chunk.data(), count);
  }
  ::kill(child, SIGKILL);
  return std::nullopt;
}

}  // namespace

RunOutcome execute_in_child(const RunPlan& plan) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error(fmt::format("cannot start the simulation: {}", std::strerror(errno)));
  const FileDescriptor from_child(ends[0]);
  FileDescriptor to_parent(ends[1]);
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw Error(fmt::format("cannot start the simulation: {}", std::strerror(errno)));
  if (child == 0) be_the_child(plan, parent, to_parent.get());
  to_parent = {};

  const std::optional<std::string> message = receive(from_child.get(), child, *plan.stop);
  const int status = wait_status_of(child);
  if (!message)
    throw Error(fmt::format("the simulation did not stop within {} s, and was killed", time_to_stop.count()));
  if (WIFSIGNALED(status)) {
    throw Error(fmt::format("the simulation ended by {}{}", signal_text(WTERMSIG(status)),
                            WTERMSIG(status) == SIGKILL ? ". The host may have run out of memory" : ""));
  }
  switch (WEXITSTATUS(status)) {
    case with_outcome:
      return decode(*message);
    case with_input_error:
      throw InputError(*message);
    case with_unavailable_error:
      throw UnavailableError(*message);
    default:
      throw Error(*message);
  }
}

}  // namespace gpuvp::platform
