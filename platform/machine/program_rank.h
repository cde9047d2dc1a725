#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "models/gpu/device/backend_executor.h"
#include "platform/machine/node.h"
#include "platform/machine/run_plan.h"
#include "platform/os/process/process.h"

namespace gpuvp::platform {

/// One process of a program, with its session on the back end.
class ProgramRank {
 public:
  struct Hooks {
    std::function<void(std::uint64_t instructions, std::uint64_t kernels)> on_progress;
    std::function<std::int64_t(const SystemCall&)> on_network_call;
    std::function<void(const ProcessEnd&)> on_end;
  };

  ProgramRank(const RunPlan& plan, const TenantSpec& tenant, std::uint32_t number, Node& node, Hooks hooks);

  /// `setup` has what the tenant's ranks share: the standard streams, the cores and the priority.
  Process& start(CoreUsage& usage, ProcessSetup setup);
  /// Ends its process, if that runs, and tells `on_end`.
  void abandon();
  /// Frees what is held outside this process, and adds its figures to the tenant's.
  void finish(TenantResult& result, RunOutcome& outcome);

  const std::string& name() const { return name_; }
  /// Null until it has started.
  Process* process() { return process_ ? &*process_ : nullptr; }
  models::BackendExecutor& executor() { return executor_; }

 private:
  /// Tells of each kernel as it completes.
  class ReportingExecutor : public models::BackendExecutor {
   public:
    ReportingExecutor(Options options, const Hooks& hooks) : BackendExecutor(std::move(options)), hooks_(hooks) {}

    models::KernelEffects finish_kernel(const models::KernelLaunch& launch, models::HostMemory& host) override {
      hooks_.on_progress(0, 1);
      return BackendExecutor::finish_kernel(launch, host);
    }

   private:
    const Hooks& hooks_;
  };

  const RankSpec& place() const { return tenant_.ranks[number_]; }
  std::vector<std::string> environment() const;
  bridge::Watchdog watchdog() const;
  void review_cost(const models::KernelKey& key, models::KernelCost& cost);

  const RunPlan& plan_;
  const TenantSpec& tenant_;
  const ProgramSpec& program_;
  const std::uint32_t number_;
  const std::string name_;
  Node& node_;
  const Hooks hooks_;
  ReportingExecutor executor_;
  std::optional<Process> process_;
  std::shared_ptr<const models::SharingLog> sharing_log_;
  MeasuredTimes measured_times_;
  Launches launches_;
};

}  // namespace gpuvp::platform
