#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "platform/os/clock.h"

namespace gpuvp::platform {

class Process;
class Thread;

/// Bit N - 1 stands for signal N. AArch64 and x86-64 number their signals alike.
using SignalSet = std::uint64_t;
inline constexpr int highest_signal = 64;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }

/// The kernel's struct sigaction.
struct SignalAction {
  std::uint64_t handler = 0;
  std::uint64_t flags = 0;
  std::uint64_t restorer = 0;
  SignalSet mask = 0;
};

/// The kernel's stack_t.
struct SignalStack {
  std::uint64_t start = 0;
  std::uint64_t flags = 0;
  std::uint64_t size = 0;
};

struct ThreadSignals {
  SignalSet blocked = 0;
  SignalSet pending = 0;
  SignalStack stack;
  std::optional<SignalSet> blocked_before_suspend;  ///< comes back when the handler that ends a sigsuspend returns

  SignalSet deliverable() const { return pending & ~blocked; }
};

/// One process's signals: those that it sends itself, its alarm, and its faults.
class Signals {
 public:
  /// The real-time interval timer.
  struct Alarm {
    Time due = never;
    Time interval{};
  };

  explicit Signals(Process& process) : process_(process) {}

  SignalAction& action(int signal) { return actions_[signal - 1]; }
  void send(Thread& thread, int signal);
  void send_to_process(int signal);
  const Alarm& alarm() const { return alarm_; }
  void set_alarm(Alarm alarm);

  /// Sends the thread into the handlers of its pending signals, or ends the process.
  void deliver_pending(Thread& thread);
  /// Sends the thread into the handler. False if there is none that it can run.
  bool handle_fault(Thread& thread, int signal, std::uint64_t address);
  /// rt_sigreturn.
  void return_from_handler(Thread& thread);

 private:
  bool is_ignored(int signal) const;
  bool enter_handler(Thread& thread, int signal, std::optional<std::uint64_t> fault_address);

  Process& process_;
  std::array<SignalAction, highest_signal> actions_{};
  Alarm alarm_;
  Clock::Timer alarm_timer_{};
};

}  // namespace gpuvp::platform
