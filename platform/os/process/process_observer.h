#pragma once

#include "models/cpu/cpu.h"
#include "platform/os/process/process_end.h"

namespace gpuvp::platform {

class Thread;

/// Follows one process, for a debugger or a profile. No call takes simulated time.
class ProcessObserver {
 public:
  virtual ~ProcessObserver() = default;

  /// The thread is about to execute for a quantum at most.
  virtual void executing(Thread& /*thread*/, models::Cpu& /*cpu*/) {}
  /// It has done so, and the trap is yet to be handled.
  virtual void executed(Thread& /*thread*/, const models::Trap& /*trap*/) {}
  /// It has made a system call, and may now be asleep in it.
  virtual void called_system(Thread& /*thread*/) {}
  /// Whether the fault may take its course. If not, the thread goes on as its registers then say.
  virtual bool allow_fault(Thread& /*thread*/, int /*signal*/, const models::Trap& /*trap*/) { return true; }
  virtual void thread_ending(Thread& /*thread*/) {}
  /// Its threads and its memory are still there. `culprit` is the thread that a signal has killed, or null.
  virtual void process_ending(const ProcessEnd& /*ending*/, Thread* /*culprit*/) {}
};

}  // namespace gpuvp::platform
