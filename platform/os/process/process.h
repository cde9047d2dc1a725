#pragma once

#include <array>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "platform/os/files/descriptor_table.h"
#include "platform/os/files/file_system.h"
#include "platform/os/operating_system.h"
#include "platform/os/process/executable.h"
#include "platform/os/process/futexes.h"
#include "platform/os/process/gpu_contexts.h"
#include "platform/os/process/process_end.h"
#include "platform/os/process/process_memory.h"
#include "platform/os/process/process_observer.h"
#include "platform/os/process/signals.h"
#include "platform/os/process/thread.h"

namespace gpuvp::platform {

struct SystemCall;

struct ProcessSetup {
  std::shared_ptr<const Executable> program;
  std::vector<std::string> arguments;  ///< with the program's name
  std::vector<std::string> environment;
  FileAccess files;
  std::array<std::shared_ptr<OpenFile>, 3> standard_streams;
  GpuAccess gpus;
  CoreMask cores = 0;
  TaskPriority priority;
  std::uint64_t seed = 0;
  std::function<void(std::uint64_t)> on_instructions;
  std::function<std::int64_t(const SystemCall&)> on_network_call;  ///< the MPI library's
  /// Called once it has ended, possibly from within a GPU's callback.
  std::function<void(const ProcessEnd&)> on_end;
};

/// A running program. The object stays until the simulation ends; what the program held is freed when it ends.
class Process {
 public:
  static constexpr std::size_t most_threads = 16384;

  /// Starts the program. `usage` names the tenant.
  Process(OperatingSystem& os, CoreUsage& usage, ProcessSetup setup);

  const std::string& name() const { return usage_.tenant; }
  const Executable& program() const { return *setup_.program; }
  CoreMask allowed_cores() const { return setup_.cores; }
  OperatingSystem& os() const { return os_; }
  CoreUsage& core_usage() const { return usage_; }
  ProcessMemory& memory() { return memory_; }
  const ProcessMemory& memory() const { return memory_; }
  FileSystem& files() { return files_; }
  DescriptorTable& descriptors() { return descriptors_; }
  Futexes& futexes() { return futexes_; }
  Signals& signals() { return signals_; }
  GpuContexts& gpus() { return gpus_; }
  RandomStream& random() { return random_; }

  /// Those that have not ended, in order of creation.
  const std::vector<std::shared_ptr<Thread>>& threads() const { return threads_; }
  Thread* find_thread(int id) const;
  Thread& start_thread(const models::Registers& registers, CoreMask affinity, const TaskPriority& priority);
  void exit_thread(Thread& thread, int exit_code);
  /// Called when a thread has started, ended, fallen asleep or woken.
  std::function<void()> on_threads_change = [] {};

  std::int64_t call_network(const SystemCall& call) const { return setup_.on_network_call(call); }
  void count_instructions(std::uint64_t count) const { setup_.on_instructions(count); }

  /// `observer` must last as long as the process.
  void add_observer(ProcessObserver& observer) { observers_.push_back(&observer); }
  const std::vector<ProcessObserver*>& observers() const { return observers_; }

  void notice(std::string_view text) const;
  bool is_new_unknown_call(std::uint64_t number) { return unknown_calls_.insert(number).second; }
  /// Keeps the weightiest incident, and of equals the first.
  void record(Incident::Kind kind, std::string_view text);
  const std::optional<Incident>& incident() const { return incident_; }

  void exit(int code);
  void kill(Thread& culprit, int signal, std::string_view cause);
  /// Ends it for the incident that was recorded.
  void abandon();
  /// Ends it if its threads all sleep with nothing to wake them.
  void check_for_deadlock();
  void end_in_deadlock();

 private:
  void finish(std::optional<int> exit_code, std::optional<int> signal, Thread* culprit = nullptr);

  OperatingSystem& os_;
  CoreUsage& usage_;
  const ProcessSetup setup_;
  RandomStream random_;
  ProcessMemory memory_;
  FileSystem files_;
  DescriptorTable descriptors_;
  Futexes futexes_;
  Signals signals_{*this};
  GpuContexts gpus_;
  std::vector<std::shared_ptr<Thread>> threads_;
  std::vector<ProcessObserver*> observers_;
  int threads_started_ = 0;
  std::set<std::uint64_t> unknown_calls_;
  std::optional<Incident> incident_;
  bool ended_ = false;
};

}  // namespace gpuvp::platform
