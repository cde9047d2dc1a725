#pragma once

#include <vector>

#include "models/cpu/instruction_engine.h"
#include "platform/os/process/process_observer.h"

namespace gpuvp::platform {

class Process;
class Retrace;

/// An observer of a process that also looks into the runs of its instructions.
class Retracer : public ProcessObserver {
 public:
  /// Asked before each run. Recording one slows the host.
  virtual bool wants_run() const = 0;
  /// Called after a run that was recorded, before any simulated time has passed.
  virtual void retrace(Thread& thread, Retrace& run) = 0;
  /// Called after every run, with what the core is told.
  virtual void ran(Thread& /*thread*/, models::EngineStop /*stop*/) {}
};

/// Has `retracers` observe a process that has not yet run. Only the last may abandon a run.
void retrace_process(Process& process, const std::vector<Retracer*>& retracers);

}  // namespace gpuvp::platform
