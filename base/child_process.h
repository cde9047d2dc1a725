#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpuvp {

/// As a shell reports the death of a process.
constexpr int exit_code_of_signal(int signal) { return 128 + signal; }
/// "signal 9 (Killed)"
std::string signal_text(int signal);

/// The argv for exec and posix_spawn. It points into `words`.
std::vector<char*> argument_pointers(const std::vector<std::string>& words);
/// Waits for a child of any making to end, and returns its status as waitpid does.
int wait_status_of(pid_t child);

struct HostCommand {
  std::vector<std::string> words;        ///< the first is looked for on the PATH
  std::vector<std::string> environment;  ///< NAME=VALUE, on top of gpuvp's own; a NAME alone removes it
  std::filesystem::path folder;          ///< empty for the current one
  std::filesystem::path input;           ///< empty for none
  std::vector<std::uint32_t> cores;      ///< places among the cores that gpuvp may use; empty for all
};

/// A program of the host's, in a process group of its own. The group does not outlive this object.
class ChildProcess {
 public:
  /// What it prints on either stream goes to `log`.
  ChildProcess(const HostCommand& command, std::filesystem::path log);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// The shell's code for a program that could not be started.
  static constexpr int not_started = 127;
  /// None while it runs. 128 plus the signal, if one ended it.
  std::optional<int> exit_code();
  /// Throws Interrupted once `*stop` is true; `stop` may be null.
  int wait(const std::atomic<bool>* stop);
  /// Sends SIGTERM.
  void ask_to_stop() const;
  /// The last 16 KiB of what it has printed.
  std::string output() const;

 private:
  std::filesystem::path log_;
  pid_t id_ = 0;
};

struct Finished {
  int exit_code = 0;
  std::string output;
};
Finished run_to_end(const HostCommand& command, const std::atomic<bool>* stop);

/// Sleeps for a millisecond, or throws Interrupted.
void pause_briefly(const std::atomic<bool>* stop);

}  // namespace gpuvp
