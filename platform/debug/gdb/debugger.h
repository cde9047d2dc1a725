#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/debug/gdb/session.h"
#include "platform/debug/retracing_engine.h"

namespace gpuvp::platform::gdb {

/// Decides where a process stops for GDB. A stop holds the whole simulation, in the middle of one thread's quantum.
///
/// All threads run as they would without GDB, also while it resumes only one, as it does to pass a breakpoint. It may
/// then hear of no other. If another has to stop, GDB is first told that its own has arrived.
class Debugger : public Retracer {
 public:
  /// Listens at once. Throws an InputError if it cannot.
  Debugger(std::uint16_t port, const std::atomic<bool>& stop) : connection_(port, stop) {}

  /// The process will wait for GDB before its first instruction.
  void attach(models::BackendExecutor& gpu) { gpu_ = &gpu; }
  /// Looks for Ctrl-C and for a new GDB. Call it often, while the simulation is paused.
  void poll();
  /// Called when the simulation has ended.
  void finish();

 private:
  void executing(Thread& thread, models::Cpu& cpu) override;
  bool wants_run() const override;
  void retrace(Thread& thread, Retrace& run) override;
  void ran(Thread& thread, models::EngineStop stop) override;
  bool allow_fault(Thread& thread, int signal, const models::Trap& trap) override;
  void process_ending(const ProcessEnd& ending, Thread* culprit) override;

  void await_gdb(const Process& process);
  /// False if GDB has changed what follows.
  bool stop_before(Thread& thread, const Retrace::Instruction& instruction);
  std::optional<Stop> reason_to_stop(const Thread& thread, const Retrace::Instruction& instruction) const;
  std::optional<Stop> arrival() const;
  Stop interruption(const Thread& thread) const;
  bool is_resumed(const Thread& thread) const;
  void stop_for_signal(const Thread& thread, int signal, std::string_view cause);
  /// Returns when GDB lets the process go on. A signal that it passes is sent, unless it is the one of the stop.
  void pause(const Stop& stop);
  void send_signal(std::uint64_t thread, int signal);
  void kill();
  void end_session();

  Connection connection_;
  models::BackendExecutor* gpu_ = nullptr;
  std::optional<Inferior> inferior_;  // from the first instruction
  std::optional<Session> session_;
  bool ended_ = false;

  Resumption resumption_;
  bool has_moved_ = false;  // the resumption's thread has executed an instruction since
  /// With those that GDB has lifted to get one thread past them, which still hold for the others.
  Traps all_traps_;
  bool interrupt_wanted_ = false;
  int fatal_signal_ = 0;  // the last that GDB let pass, and need not hear of again
};

}  // namespace gpuvp::platform::gdb
