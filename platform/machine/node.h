#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/statistics.h"
#include "platform/os/operating_system.h"
#include "platform/results/cpu_results.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::platform {

/// One server in SystemC, with its operating system: cores, memory, an interrupt controller, GPUs and users' devices
/// on one bus. SystemC elaborates once, so a process can make one node, and must keep it.
class Node {
 public:
  Node(const CpuSpec& cpu, std::span<const GpuSpec> gpus, std::span<const DeviceSpec> devices, EventSink& events);
  ~Node();

  OperatingSystem& os();
  Time now() const;

  /// Simulates on, but not past `end`, for a stretch that is short in wall-clock time.
  void advance(Time end);
  /// Called from within `advance`, makes it return at the present time.
  static void pause();
  /// Whether all tasks wait for something that nothing is going to do.
  bool is_stuck() const;
  /// Closes the accounts and the timeline's spans, and returns each GPU's figures.
  std::vector<models::GpuStatistics> finish();
  /// Call it after `finish`.
  std::vector<CoreResult> core_results();

 private:
  class Module;
  std::unique_ptr<Module> module_;
};

}  // namespace gpuvp::platform
