#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpuvp::bridge {

// What a worker finds open when it starts.
inline constexpr int worker_socket = 3;
inline constexpr int worker_shared_memory = 4;
inline constexpr int worker_card_lock = 5;  ///< only a server's worker, on a card

/// gpuvp-bridge, which lies beside the running program.
std::filesystem::path worker_program();

/// A child process that serves one session. It is ended with this object.
class WorkerProcess {
 public:
  /// The process gets `descriptors` from `worker_socket` on, and no others. Throws an UnavailableError.
  WorkerProcess(const std::filesystem::path& program, std::vector<std::string> arguments,
                const std::vector<int>& descriptors);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { end(); }

  bool has_ended();
  /// Ends it if need be, and says what became of it: "was killed by signal 9".
  std::string end();
  bool ended_well() const { return status_ == 0; }

 private:
  bool reap(int flags);

  pid_t id_ = 0;
  bool is_reaped_ = false;
  std::optional<int> status_;  // none if somebody else reaped it
};

}  // namespace gpuvp::bridge
