#pragma once

#include <cstdint>
#include <optional>

#include "models/gpu/abi.h"
#include "models/gpu/device/command_ring.h"
#include "models/gpu/device/context_owner.h"
#include "models/gpu/device/dma.h"
#include "models/gpu/device/memory_account.h"
#include "models/gpu/device/request_server.h"
#include "models/gpu/device/stream_table.h"
#include "models/gpu/engine.h"

namespace gpuvp::models {

/// What the contexts of one GPU have in common.
struct SharedGpu {
  GpuEngine engine;
  DmaPort& port;
  MemoryPool memory;
  std::uint64_t interrupt_status = 0;
  bool has_new_fault = false;  ///< a context waits for its `take_new_fault`
  bool interrupted = false;    ///< by the user: nothing more is carried out
};

/// One context: its registers, and the boundary that none of its faults crosses.
class GpuContext final : public GpuClient {
 public:
  /// Takes the memory that the context holds from the start. Check `fits` before anything else.
  GpuContext(SharedGpu& gpu, const ContextOptions& options, const Partition& partition, ContextOwner& owner,
             Executor& executor);

  bool fits() const { return streams_.has_value(); }
  ContextOwner& owner() const { return owner_; }
  Time next_command_due() const { return ring_.next_due(); }

  /// None if there is no such register.
  std::optional<std::uint64_t> read_register(abi::ContextRegister which) const;
  /// Returns whether the register can be written.
  bool write_register(abi::ContextRegister which, std::uint64_t value, Time arrival);

  /// Carries out the commands that are due at the engine's present time.
  void run_commands();
  void release_kernel(StreamId stream);
  /// If the context has just failed: drops its work, releases its waiters, and returns why. Not from within the engine.
  std::optional<ContextFault> take_new_fault();
  /// Drops its work, and has the executor unmap its memory.
  void close();

 private:
  KernelCost kernel_ready(StreamId stream, std::uint64_t tag) override;
  void kernel_moved(StreamId stream, bool is_on_sms) override;
  void operation_completed(StreamId stream, std::uint64_t tag) override;

  template <class Work>
  void containing_faults(Work work);
  bool is_stopped() const { return fault_ || gpu_.interrupted; }
  void run(const Command& command);
  void answer(const Command& request);
  void leave_engine();
  void raise_interrupt();

  SharedGpu& gpu_;
  ContextOwner& owner_;
  ContextDma host_;
  MemoryPool own_memory_;  // of a MIG instance
  MemoryAccount memory_;
  CommandRing ring_;
  RequestServer requests_;
  std::optional<ContextId> id_;  // while the engine knows the context
  std::optional<StreamTable> streams_;
  bool interrupt_enabled_ = false;
  std::optional<ContextFault> fault_;
};

}  // namespace gpuvp::models
