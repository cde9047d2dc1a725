#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <string>
#include <utility>
#include <vector>

#include "base/event_sink.h"
#include "models/gpu/device/gpu_context.h"

namespace gpuvp::models {

/// All of a GpuDevice but its sockets and its clock: the register map, the contexts and the engine behind them.
class FrontEnd {
 public:
  FrontEnd(GpuDescription description, const SharingOptions& sharing, EventSink& events, const std::string& title,
           DmaPort& port);

  const GpuDescription& description() const { return gpu_.engine.description(); }
  bool interrupt_line() const { return gpu_.interrupt_status != 0; }
  bool interrupted() const { return gpu_.interrupted; }

  // As GpuDevice describes them. None of them carries out work or uses DMA.
  std::optional<std::uint64_t> open_context(const ContextOptions& options, ContextOwner& owner, Executor& executor,
                                            Time now);
  void close_context(std::uint64_t page, Time now);
  void release_kernel(std::uint64_t page, StreamId stream, Time now);
  GpuStatistics finish(Time now);
  void catch_up_quietly(Time now);
  Time busy_until(Time now) const { return gpu_.engine.busy_until(now); }

  /// None if there is no such register.
  std::optional<std::uint64_t> read_register(std::uint64_t offset) const;
  /// Returns whether there is such a register that can be written.
  bool write_register(std::uint64_t offset, std::uint64_t value, Time arrival);

  /// `never` while there is nothing to do.
  Time next_event() const;
  void advance_to(Time now);

 private:
  using Appointment = std::pair<Time, std::uint64_t>;  // when a context, by page, may have a command due

  Time next_due() const;
  GpuContext* context_at(std::uint64_t offset) const;
  void make_appointment(std::uint64_t page);
  void drop_needless_appointments();
  void report_faults();

  SharedGpu gpu_;
  SharingOptions sharing_;
  std::vector<std::unique_ptr<GpuContext>> contexts_;  // by page number, from 1
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> appointments_;
};

}  // namespace gpuvp::models
