#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "models/cpu/registers.h"
#include "platform/os/clock.h"
#include "platform/os/process/signals.h"
#include "platform/os/task.h"

namespace gpuvp::platform {

class Process;

/// One thread of a program.
class Thread : public Task {
 public:
  /// What a system call sleeps for.
  struct Sleep {
    std::optional<std::uint64_t> futex;
    Time deadline = never;
    std::function<int()> at_deadline = [] { return 0; };  ///< gives the call's result
    /// Called when the sleep ends, for whatever reason.
    std::function<void()> on_end;
    std::string device;  ///< the file of a device whose interrupt would end it
    /// If SA_RESTART has the call made again after a signal: its first argument.
    std::optional<std::uint64_t> repeats_with;
  };

  Thread(Process& process, int id, const models::Registers& start, CoreMask affinity);

  void run(models::Cpu& cpu, Time slice_end) override;

  Process& process() const { return process_; }
  int id() const { return id_; }
  /// From 1, in order of creation. Messages use it.
  int number() const;
  Time started() const { return started_; }

  /// Blocks the thread in the system call that it is making.
  void sleep(Sleep sleep);
  /// Ends the sleep, with this as the system call's result.
  void wake(std::int64_t result);
  /// Ends the sleep, and makes the system call again.
  void repeat_call(std::uint64_t first_argument);
  const std::optional<Sleep>& sleeping() const { return sleep_; }
  void end();

  models::Registers registers;
  ThreadSignals signals;
  std::uint64_t cleared_at_exit = 0;  ///< the address of the word that pthread_join waits on
  std::string name;
  std::string gpu_call;  ///< while it waits for a GPU: the call that it is in

 private:
  void handle(const models::Trap& trap, models::Cpu& cpu);
  void leave_sleep();

  Process& process_;
  const int id_;
  const Time started_;
  std::optional<Sleep> sleep_;
  Clock::Timer sleep_timer_{};
};

}  // namespace gpuvp::platform
