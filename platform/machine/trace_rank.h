#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/gpu/device/executor.h"
#include "platform/machine/node.h"
#include "platform/machine/run_plan.h"
#include "platform/traces/player/exchanges.h"
#include "platform/traces/player/player.h"
#include "platform/traces/player/ring_port.h"

namespace gpuvp::platform {

/// One process of a trace: a task that plays its calls, and the answer to each kernel with its recorded cost.
class TraceRank : private models::ContextOwner, private models::Executor {
 public:
  struct Hooks {
    std::function<void()> on_kernel;  ///< when one has completed
    std::function<void()> on_collective_moved;
    std::function<void()> on_done;
    std::function<void(const std::string& cause)> on_failure;
  };

  /// `exchanges` is null if the tenant has no collectives to carry out.
  TraceRank(const RunPlan& plan, const TenantSpec& tenant, std::uint32_t number, Node& node, Exchanges* exchanges,
            Hooks hooks);

  void start(CoreUsage& usage, CoreMask cores, TaskPriority priority);
  /// Ends its task, and drops its work.
  void stop();
  /// Lets the NCCL kernel end, whose collectives took so long.
  void release(std::uint32_t operation, Time transfer_time);

  PlayerResults played(Time end) const { return player_.results(end); }
  /// In which its GPUs had NCCL kernels and no others.
  Time time_communicating() const { return from_seconds(communicating_.seconds_until(now())); }
  void add_kernels_to(TenantResult& result) const;

 private:
  class PlayerTask;

  struct RunningKernel {
    Time duration{};
    models::CostSource source{};
    bool is_collective = false;
  };

  Time now() const { return os_.clock().now(); }
  PlayerOptions player_options() const;
  bool open_context(std::uint32_t gpu);
  void play(models::Cpu& cpu, Time slice_end);
  /// As its node numbers them.
  std::uint32_t gpu_of(std::uint32_t operation) const;
  void count_running(const RunningKernel& kernel, int change);
  void update_gauges();

  void context_faulted(abi::Fault kind, std::string_view message) override;
  models::KernelCost start_kernel(const models::KernelLaunch& launch, models::HostMemory& host) override;
  void kernel_moved(const models::KernelLaunch& launch, bool is_on_sms) override;
  models::KernelEffects finish_kernel(const models::KernelLaunch& launch, models::HostMemory& host) override;

  const RunPlan& plan_;
  const TenantSpec& tenant_;
  const std::uint32_t number_;
  Node& node_;
  OperatingSystem& os_;
  Exchanges* const exchanges_;
  const Hooks hooks_;
  const Replay& replay_;
  const std::vector<std::uint32_t> gpus_;           // for each of the trace's
  std::map<std::uint32_t, std::uint32_t> senders_;  // by GPU: each sends as a process of its own
  Player player_;
  std::map<std::uint32_t, GpuContext> contexts_;  // by GPU
  std::optional<RingPort> port_;
  std::shared_ptr<Task> task_;
  std::vector<RunningKernel> running_;  // by stream
  std::vector<KernelResult> kernels_;   // by name
  int collectives_running_ = 0, others_running_ = 0;
  bool is_communicating_ = false;
  Gauge communicating_;
};

}  // namespace gpuvp::platform
