#pragma once

#include <functional>
#include <memory>

#include "platform/machine/machine.h"
#include "platform/machine/run_plan.h"

namespace gpuvp::platform {

class Instruments;

/// One tenant within a simulation. Subclasses are a program and a trace.
class Tenant {
 public:
  struct Setup {
    const TenantSpec& spec;
    const RunPlan& plan;
    Machine& machine;
    Instruments& instruments;
    std::function<void()> on_end;
  };

  explicit Tenant(Setup setup);
  virtual ~Tenant() = default;

  /// Called at the tenant's start time. Each rank starts once its node is there.
  void start();
  /// Fails a tenant that has started, because nothing is left that could wake it.
  virtual void end_in_deadlock() = 0;
  /// Called once, when the simulation has ended: frees what is held outside this process, and completes `result`.
  virtual void finish(RunOutcome& outcome) = 0;

  bool ended() const { return result_.finish.has_value(); }
  /// The GPUs' figures and the slowdown are added by the caller.
  const TenantResult& result() const { return result_; }

 protected:
  virtual void start_rank(std::uint32_t number) = 0;
  /// Its node has failed, before it started or since. `result_` has it as lost already.
  virtual void lose_rank(std::uint32_t number) = 0;
  // For messages.
  std::string of_rank(std::uint32_t number, const std::string& text) const;
  std::string loss_of(std::uint32_t number) const;

  Node& node_of(std::uint32_t rank) const { return machine_.node(spec_.ranks[rank].node); }
  EventSink& events() const { return node_of(0).os().events(); }
  CoreMask allowed_cores(std::uint32_t rank) const;
  TaskPriority priority() const { return {.tenant = spec_.sharing.priority}; }
  /// Counts work done just now, and ends the tenant if that was the plan's goal.
  void advance(std::uint64_t instructions, std::uint64_t kernels);
  /// Only the first call counts.
  void end(TenantStatus status, std::string cause = {});

  const TenantSpec& spec_;
  const RunPlan& plan_;
  Machine& machine_;
  Instruments& instruments_;
  TenantResult result_;

 private:
  void lose_unless_ended(std::uint32_t number);

  std::function<void()> on_end_;
};

std::unique_ptr<Tenant> make_program_tenant(Tenant::Setup setup);
std::unique_ptr<Tenant> make_trace_tenant(Tenant::Setup setup);

}  // namespace gpuvp::platform
