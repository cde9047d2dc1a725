#pragma once

#include <functional>
#include <memory>

#include "platform/machine/run_plan.h"
#include "platform/os/operating_system.h"

namespace gpuvp::platform {

class Instruments;

/// One tenant within a simulation. Subclasses are a program and a trace.
class Tenant {
 public:
  struct Setting {
    const TenantSpec& spec;
    const RunPlan& plan;
    OperatingSystem& os;
    Instruments& instruments;
    std::function<void()> on_end;
  };

  explicit Tenant(Setting setting);
  virtual ~Tenant() = default;

  /// Called at the tenant's start time.
  virtual void start() = 0;
  /// Fails a tenant that has started, because nothing is left that could wake it.
  virtual void end_in_deadlock() = 0;
  /// Called once, when the simulation has ended: frees what is held outside this process, and completes `result`.
  virtual void finish(RunOutcome& outcome) = 0;

  bool ended() const { return result_.finish.has_value(); }
  /// The GPUs' figures and the slowdown are added by the caller.
  const TenantResult& result() const { return result_; }

 protected:
  CoreMask allowed_cores() const;
  TaskPriority priority() const { return {.tenant = spec_.sharing.priority}; }
  /// Counts work done just now, and ends the tenant if that was the plan's goal.
  void advance(std::uint64_t instructions, std::uint64_t kernels);
  /// Only the first call counts.
  void end(TenantStatus status, std::string cause = {});

  const TenantSpec& spec_;
  const RunPlan& plan_;
  OperatingSystem& os_;
  Instruments& instruments_;
  TenantResult result_;

 private:
  std::function<void()> on_end_;
};

std::unique_ptr<Tenant> make_program_tenant(Tenant::Setting setting);
std::unique_ptr<Tenant> make_trace_tenant(Tenant::Setting setting);

}  // namespace gpuvp::platform
