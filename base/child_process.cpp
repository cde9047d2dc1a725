#include "base/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "base/files.h"

namespace gpuvp {
namespace {

void keep_to_cores(const std::vector<std::uint32_t>& places) {
  cpu_set_t allowed, chosen;
  if (places.empty() || ::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  CPU_ZERO(&chosen);
  for (const std::uint32_t place : places) CPU_SET(cores[place % cores.size()], &chosen);
  ::sched_setaffinity(0, sizeof chosen, &chosen);
}

/// In the forked child.
[[noreturn]] void become(const HostCommand& command, int log) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::dup2(log, STDOUT_FILENO);
  ::dup2(log, STDERR_FILENO);
  ::dup2(::open(command.input.empty() ? "/dev/null" : command.input.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  keep_to_cores(command.cores);
  for (const std::string& variable : command.environment) ::putenv(const_cast<char*>(variable.c_str()));
  const std::vector<char*> words = argument_pointers(command.words);
  if (command.folder.empty() || ::chdir(command.folder.c_str()) == 0) ::execvp(words.front(), words.data());
  write_all(STDERR_FILENO, fmt::format("{}: cannot run it: {}", command.words.front(), std::strerror(errno)));
  ::_exit(ChildProcess::not_started);
}

}  // namespace

std::string signal_text(int signal) { return fmt::format("signal {} ({})", signal, ::strsignal(signal)); }

std::vector<char*> argument_pointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

int wait_status_of(pid_t child) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) == child) return status;
  throw Error(fmt::format("cannot wait for a process: {}", std::strerror(errno)));
}

ChildProcess::ChildProcess(const HostCommand& command, std::filesystem::path log) : log_(std::move(log)) {
  const FileDescriptor file(::open(log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  id_ = file ? ::fork() : -1;
  if (id_ < 0) throw Error(fmt::format("{}: cannot start it: {}", command.words.front(), std::strerror(errno)));
  if (id_ == 0) become(command, file.get());
  ::setpgid(id_, id_);
}

ChildProcess::~ChildProcess() {
  ::kill(-id_, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(id_, nullptr, 0));
}

std::optional<int> ChildProcess::exit_code() {
  // It is left unreaped, so that its id stays ours until its group has been ended.
  siginfo_t end{};
  if (::waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0) return {};
  return end.si_code == CLD_EXITED ? end.si_status : exit_code_of_signal(end.si_status);
}

int ChildProcess::wait(const std::atomic<bool>* stop) {
  while (!exit_code()) pause_briefly(stop);
  return *exit_code();
}

void ChildProcess::ask_to_stop() const { ::kill(id_, SIGTERM); }

std::string ChildProcess::output() const {
  std::string text((16_KiB).count, '\0');
  const FileDescriptor file(::open(log_.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t start = std::max<off_t>(0, ::lseek(file.get(), 0, SEEK_END) - std::ssize(text));
  text.resize(std::max<ssize_t>(0, ::pread(file.get(), text.data(), text.size(), start)));
  return text.erase(text.find_last_not_of('\n') + 1);
}

Finished run_to_end(const HostCommand& command, const std::atomic<bool>* stop) {
  const TemporaryFolder scratch;
  ChildProcess child(command, scratch.path() / "log");
  const int exit_code = child.wait(stop);
  return {exit_code, child.output()};
}

void pause_briefly(const std::atomic<bool>* stop) {
  if (stop != nullptr && *stop) throw Interrupted();
  std::this_thread::sleep_for(1ms);
}

}  // namespace gpuvp
