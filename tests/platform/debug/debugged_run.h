#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/workspace.h"

namespace gpuvp::tests {

/// `gpuvp run ... --gdb 0` in the background, and a real GDB for it.
class DebuggedRun {
 public:
  /// Runs one case of the debuggee. Each returns once the run waits for GDB.
  explicit DebuggedRun(const std::string& name, std::vector<std::string> options = {});
  DebuggedRun(const std::string& file, const std::vector<std::string>& options, const std::string& scenario);
  ~DebuggedRun();

  const Workspace& workspace() const { return workspace_; }
  pid_t process() const { return process_; }
  std::uint16_t port() const { return port_; }

  /// GDB connects, gives the commands and quits. It is not told the program's file, which it has to ask for.
  pid_t start_gdb(const std::vector<std::string>& commands) const;
  /// All that it printed.
  std::string wait_for_gdb(pid_t gdb) const;
  std::string gdb(const std::vector<std::string>& commands) const { return wait_for_gdb(start_gdb(commands)); }
  Outcome finish();

 private:
  void await_port();

  Workspace workspace_, gdb_workspace_;
  pid_t process_ = 0;
  std::uint16_t port_ = 0;
};

}  // namespace gpuvp::tests
