#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "models/cpu/cpu.h"
#include "models/gpu/device/context_owner.h"
#include "platform/os/driver_abi.h"
#include "platform/os/physical_memory.h"
#include "platform/os/scheduler.h"

namespace gpuvp::models {
class Executor;
}

namespace gpuvp::platform {

/// One GPU, as its driver needs it. The functions are GpuDevice's.
struct GpuPort {
  std::uint64_t registers = 0;  ///< on the bus
  std::function<std::optional<std::uint64_t>(const models::ContextOptions&, models::ContextOwner&, models::Executor&)>
      open_context;
  std::function<void(std::uint64_t)> close_context;
};

struct GpuContext {
  unsigned gpu = 0;
  std::uint64_t registers = 0;  ///< the bus address of its page

  auto operator<=>(const GpuContext&) const = default;
};

/// Opens contexts on the node's GPUs, and lets tasks wait for what a GPU writes. Work itself bypasses it.
class GpuDriver {
 public:
  /// Until the 64-bit word at a physical address is at least `value`.
  struct Wait {
    std::uint64_t address = 0;
    std::uint64_t value = 0;
    driver::WaitMode mode = driver::WaitMode::spin;
    GpuContext context;  ///< whose interrupt ends a sleep
  };

  GpuDriver(std::vector<GpuPort> gpus, Scheduler& scheduler, const PhysicalMemory& memory);

  unsigned gpu_count() const { return gpus_.size(); }
  /// None if the GPU has no room for another context.
  std::optional<GpuContext> open_context(unsigned gpu, const models::ContextOptions& options,
                                         models::ContextOwner& owner, models::Executor& executor);
  void close_context(const GpuContext& context);

  /// Called last in `task`'s run(), which is next called once the wait is over.
  void wait(Task& task, models::Cpu& cpu, const Wait& wait);
  /// For a task that is ended while it may be waiting.
  void cancel_wait(const Task& task);

  /// A device has written to memory, with effect `delay` from now.
  void memory_written(std::uint64_t address, std::uint64_t size, Time delay);
  void handle_interrupt(unsigned gpu, models::Cpu& cpu);
  /// Whether a task sleeps though its wait is over. A handler wakes it only after it has lowered the interrupt line.
  bool has_task_to_wake() const;

 private:
  struct Waiter : Wait {
    Task* task;
  };

  bool is_over(const Wait& wait) const { return memory_.word_at(wait.address) >= wait.value; }
  void wake_sleepers(unsigned gpu);
  std::optional<GpuContext> needlessly_interrupting(unsigned gpu) const;

  std::vector<GpuPort> gpus_;
  Scheduler& scheduler_;
  const PhysicalMemory& memory_;
  std::vector<Waiter> spinners_;
  std::vector<Waiter> sleepers_;
  std::set<GpuContext> interrupting_;
};

}  // namespace gpuvp::platform
