#include "gpu_bridge/remote/worker_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/child_process.h"
#include "base/error.h"
#include "base/files.h"

namespace gpuvp::bridge {

std::filesystem::path worker_program() { return executable_folder() / "gpuvp-bridge"; }

WorkerProcess::WorkerProcess(const std::filesystem::path& program, std::vector<std::string> arguments,
                             const std::vector<int>& descriptors) {
  int error = 0;
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  // Copies above the numbers that the worker expects cannot be overwritten on their way there.
  const int first_unused = worker_socket + static_cast<int>(descriptors.size());
  std::vector<FileDescriptor> copies;
  for (int number = worker_socket; const int descriptor : descriptors) {
    if (!copies.emplace_back(::fcntl(descriptor, F_DUPFD_CLOEXEC, first_unused))) error = errno;
    ::posix_spawn_file_actions_adddup2(&files, copies.back().get(), number++);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&files, first_unused);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // In a session of its own it gets no Ctrl-C from the terminal. Its parent decides when it ends.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  arguments.insert(arguments.begin(), program);
  const std::vector<char*> pointers = argument_pointers(arguments);
  if (error == 0) error = ::posix_spawn(&id_, program.c_str(), &files, &attributes, pointers.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw UnavailableError(fmt::format("{}: cannot start it: {}{}", program.string(), std::strerror(error),
                                       error == ENOENT ? ". It is built with gpuvp, and must lie beside it" : ""));
  }
}

bool WorkerProcess::has_ended() { return is_reaped_ || reap(WNOHANG); }

std::string WorkerProcess::end() {
  if (!is_reaped_) {
    // A worker holds nothing worth a gentler end. One that is dying already keeps its own status.
    ::kill(id_, SIGKILL);
    reap(0);
  }
  if (!status_) return "has ended";
  if (WIFEXITED(*status_)) return fmt::format("exited with code {}", WEXITSTATUS(*status_));
  const int signal = WTERMSIG(*status_);
  return fmt::format("was killed by {}{}", signal_text(signal),
                     signal == SIGKILL ? ". If nobody killed it, the host ran out of memory" : "");
}

bool WorkerProcess::reap(int flags) {
  int status = 0;
  const auto reaped = TEMP_FAILURE_RETRY(::waitpid(id_, &status, flags));
  if (reaped == id_) status_ = status;
  return is_reaped_ = reaped != 0;
}

}  // namespace gpuvp::bridge
