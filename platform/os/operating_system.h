#pragma once

#include <cstdint>
#include <vector>

#include "base/event_sink.h"
#include "models/cpu/cpu.h"
#include "platform/os/clock.h"
#include "platform/os/gpu_driver.h"
#include "platform/os/physical_memory.h"
#include "platform/os/scheduler.h"

namespace gpuvp::platform {

/// What the operating system finds on its node.
struct Hardware {
  unsigned cores = 1;
  Frequency core_clock;
  models::SparseStorage& memory;
  std::uint64_t interrupt_controller = 0;  ///< its bus address. Line N is GPU N's
  std::vector<GpuPort> gpus;
};

/// The services that one node's tasks share. It runs on the host, and charges simulated cores for its work.
class OperatingSystem {
 public:
  OperatingSystem(Hardware hardware, Clock& clock, EventSink& events);

  /// What each core does, for ever.
  [[noreturn]] void run_core(models::Cpu& cpu);

  unsigned cores() const { return cpus_.size(); }
  Frequency core_clock() const { return core_clock_; }
  Clock& clock() { return clock_; }
  EventSink& events() { return events_; }
  PhysicalMemory& memory() { return memory_; }
  Scheduler& scheduler() { return scheduler_; }
  GpuDriver& gpu_driver() { return gpu_driver_; }

 private:
  void handle_interrupts(models::Cpu& cpu);

  Clock& clock_;
  EventSink& events_;
  const Frequency core_clock_;
  const std::uint64_t interrupt_controller_;
  std::vector<models::Cpu*> cpus_;  // each from when its core starts
  PhysicalMemory memory_;
  Scheduler scheduler_;
  GpuDriver gpu_driver_;
};

}  // namespace gpuvp::platform
