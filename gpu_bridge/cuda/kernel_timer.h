#pragma once

#include <cstdint>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cuda/driver.h"

namespace gpuvp::bridge::cuda {

struct KernelCall {
  Function function = nullptr;
  Dim3 grid, block;
  unsigned dynamic_shared = 0;
  void** arguments = nullptr;  ///< one pointer for each parameter
  bool cooperative = false;
};

struct KernelRun {
  Status status = Status::success;  ///< `not_ready` if the kernel is still running
  Time duration{};
};

/// Runs a kernel once, and gives its duration as a profiler would.
///
/// An event on each side of a launch would also time the host's way to the card. So a gate kernel holds the stream
/// until event, kernel and event are all queued, and what the events cost is measured beforehand and taken off.
class KernelTimer {
 public:
  explicit KernelTimer(const Driver& driver);

  /// Gives up waiting after `limit`. Throws a RequestError if the card refuses the launch.
  KernelRun run(const KernelCall& call, Time limit);

 private:
  Status enqueue(const KernelCall& call) const;
  KernelRun between_events(const KernelCall& call, Time limit);
  Status wait_for_end(Time limit) const;
  void make_room_for_stack(Function function) const;

  const Driver& driver_;
  Function gate_kernel_ = nullptr;
  volatile std::uint32_t* gate_open_ = nullptr;  // host memory that the card reads
  Event start_ = nullptr, end_ = nullptr;
  Time overhead_{};
};

}  // namespace gpuvp::bridge::cuda
