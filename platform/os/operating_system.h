#pragma once

#include <cstdint>
#include <vector>

#include "base/event_sink.h"
#include "models/cpu/cpu.h"
#include "platform/os/clock.h"
#include "platform/os/gpu_driver.h"
#include "platform/os/physical_memory.h"
#include "platform/os/scheduler.h"
#include "platform/os/uio_driver.h"

namespace gpuvp::platform {

/// What the operating system finds on its node.
struct Hardware {
  std::vector<Frequency> core_clocks;
  models::SparseStorage& memory;
  std::uint64_t interrupt_controller = 0;  ///< its bus address. Line N is GPU N's
  std::vector<GpuPort> gpus;
  std::vector<DevicePort> devices;
  std::uint32_t node = 0;  ///< its number in the scenario
};

/// The services that one node's tasks share. It runs on the host, and charges simulated cores for its work.
class OperatingSystem {
 public:
  OperatingSystem(Hardware hardware, const SchedulerOptions& scheduling, Clock& clock, EventSink& events);

  /// What each core does, for ever.
  [[noreturn]] void run_core(models::Cpu& cpu);

  std::uint32_t node() const { return node_; }
  unsigned cores() const { return cpus_.size(); }
  Frequency core_clock(unsigned core) const { return core_clocks_[core]; }
  Clock& clock() { return clock_; }
  EventSink& events() { return events_; }
  PhysicalMemory& memory() { return memory_; }
  Scheduler& scheduler() { return scheduler_; }
  GpuDriver& gpu_driver() { return gpu_driver_; }
  UioDriver& uio_driver() { return uio_driver_; }

 private:
  /// Line N interrupts core N, counted round the cores.
  void set_line(models::Cpu& cpu, unsigned line, bool enabled);
  void write_enabled_lines(models::Cpu& cpu, unsigned core);
  void handle_interrupts(models::Cpu& cpu);

  Clock& clock_;
  EventSink& events_;
  const std::uint32_t node_;
  const std::vector<Frequency> core_clocks_;
  const std::uint64_t interrupt_controller_;
  std::vector<models::Cpu*> cpus_;  // each from when its core starts
  PhysicalMemory memory_;
  Scheduler scheduler_;
  GpuDriver gpu_driver_;
  UioDriver uio_driver_;
  std::uint64_t enabled_lines_ = 0;
};

}  // namespace gpuvp::platform
