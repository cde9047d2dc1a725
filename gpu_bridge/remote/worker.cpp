#include "gpu_bridge/remote/worker.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "gpu_bridge/remote/shared_memory.h"

namespace gpuvp::bridge {
namespace {

std::string how_it_ended(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with code {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  return fmt::format("was killed by signal {} ({}){}", signal, ::strsignal(signal),
                     signal == SIGKILL ? ". If nobody killed it, the host ran out of memory" : "");
}

/// Returns the child's id, or throws.
pid_t spawn(std::string program, std::string backend, int socket, int shared_memory) {
  // Copies above the numbers that the worker expects cannot be overwritten on their way there.
  const FileDescriptor high_socket(::fcntl(socket, F_DUPFD_CLOEXEC, worker_shared_memory + 1));
  const FileDescriptor high_memory(::fcntl(shared_memory, F_DUPFD_CLOEXEC, worker_shared_memory + 1));
  int error = high_socket && high_memory ? 0 : errno;

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, high_socket.get(), worker_socket);
  ::posix_spawn_file_actions_adddup2(&files, high_memory.get(), worker_shared_memory);
  ::posix_spawn_file_actions_addclosefrom_np(&files, worker_shared_memory + 1);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // In a session of its own it gets no Ctrl-C from the terminal. The simulation decides when it ends.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string role = "worker";
  const std::array<char*, 4> arguments = {program.data(), role.data(), backend.data(), nullptr};
  pid_t id = 0;
  if (error == 0) error = ::posix_spawn(&id, program.c_str(), &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw UnavailableError(fmt::format("{}: cannot start it: {}{}", program, std::strerror(error),
                                       error == ENOENT ? ". It is built with gpuvp, and must lie beside it" : ""));
  }
  return id;
}

class WorkerProcess : public Peer {
 public:
  WorkerProcess(const std::filesystem::path& program, std::string_view backend, FileDescriptor socket)
      : backend_(backend), id_(spawn(program, backend_, socket.get(), memory_.descriptor())) {}
  ~WorkerProcess() override { WorkerProcess::part(); }

  std::string name() const override { return fmt::format("the {} worker", backend_); }
  std::span<std::byte> shared_memory() const override { return memory_.bytes(); }

  std::string part() override {
    if (!fate_.empty()) return fate_;
    // A worker holds nothing worth a gentler end. One that is dying already keeps its own status.
    ::kill(id_, SIGKILL);
    int status = 0;
    const bool reaped = TEMP_FAILURE_RETRY(::waitpid(id_, &status, 0)) == id_;
    return fate_ = reaped ? how_it_ended(status) : "has ended";
  }

 private:
  std::string backend_;
  SharedMemory memory_;
  pid_t id_;
  std::string fate_;  // empty while it runs
};

}  // namespace

std::filesystem::path worker_program() { return executable_folder() / "gpuvp-bridge"; }

std::unique_ptr<Client> open_worker(const std::filesystem::path& program, std::string_view backend,
                                    const std::atomic<bool>* stop) {
  auto [near_end, far_end] = socket_pair();
  auto process = std::make_unique<WorkerProcess>(program, backend, std::move(far_end));
  return std::make_unique<Client>(std::move(near_end), std::move(process), stop);
}

}  // namespace gpuvp::bridge
