#pragma once

#include <memory>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/statistics.h"
#include "platform/os/gauge.h"
#include "platform/os/operating_system.h"
#include "platform/results/cpu_results.h"
#include "platform/results/node_results.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::platform {

/// One server in SystemC, with its operating system: cores, memory, an interrupt controller, GPUs and users' devices
/// on one bus. It is made during elaboration.
class Node {
 public:
  Node(const Scenario& scenario, std::uint32_t number, EventSink& events);
  ~Node();

  OperatingSystem& os();
  RankGauges& rank_gauges() { return rank_gauges_; }
  /// A number that no other process on this node has.
  std::uint32_t take_process_number() { return processes_++; }

  /// As GpuDevice::release_kernel. No driver has a part in that.
  void release_kernel(const GpuContext& context, std::uint32_t stream);

  /// From now on its cores, and the kernels that start, take `factor` times their usual time.
  void slow_down(double factor);
  Time slowed(Time usual) const;

  /// Whether nothing more will happen on it, unless a message arrives.
  bool is_passive() const;
  /// All but its traffic, up to now.
  NodeActivity activity();
  /// Closes the accounts and the timeline's spans, and returns each GPU's figures.
  std::vector<models::GpuStatistics> finish();
  /// Call it after `finish`.
  std::vector<CoreResult> core_results();

 private:
  class Module;
  std::unique_ptr<Module> module_;
  RankGauges rank_gauges_;
  std::uint32_t processes_ = 0;
};

}  // namespace gpuvp::platform
