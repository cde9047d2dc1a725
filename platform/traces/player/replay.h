#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/units.h"
#include "models/gpu/description.h"
#include "models/gpu/kernel_cost.h"
#include "models/gpu/operation.h"
#include "platform/traces/trace.h"

namespace gpuvp::platform {

/// A recorded operation, with what it takes when it has the GPU to itself.
struct ReplayOperation {
  const TraceOperation* recorded = nullptr;
  Time duration{};
  std::optional<Time> gap;   ///< as KernelCost::gap
  bool is_estimate = false;  ///< scaled from another card
};

/// One thing that the host does, after `work` of its own time.
struct ReplayAction {
  enum class Kind : std::uint8_t {
    submit,       ///< puts operation `operand` on `stream`
    stream_wait,  ///< makes `stream` wait for `count` operations of stream `operand`
    host_wait,    ///< waits for `count` operations of `stream`
    end_step,
  };

  Time work{};
  Kind kind = Kind::end_step;
  std::uint32_t stream = 0;
  std::uint32_t operand = 0;
  std::uint32_t count = 0;  ///< on top of all that the stream was given in earlier steps; a stream_wait counts as one
};

/// A trace as one thread's list of actions, with the time that it spent waiting for the GPU taken out.
struct Replay {
  std::shared_ptr<const Trace> trace;
  std::vector<ReplayAction> actions;  ///< of all steps
  std::vector<ReplayOperation> operations;
  std::vector<models::KernelClass> classes;  ///< of each of Trace::names
  Time shortest_call{};                      ///< scaling takes no host work below this
  double host_scale = 1;
  double kernel_scale = 1;
  /// How much longer than recorded the kernels take once the card has lowered its clock under steps without a pause.
  double throttling = 1;
  Time throttled_step{};  ///< the step time then

  Time work_before(std::size_t action) const;
  /// `duty` is the pace of the latest steps, where 1 is that of running alone in a closed loop.
  models::KernelCost cost_of_kernel(std::uint32_t operation, double duty) const;
  models::Operation gpu_operation(std::uint32_t operation) const;
};

/// `card` describes the GPU that the trace was taken on.
Replay make_replay(std::shared_ptr<const Trace> trace, const models::GpuDescription& card);

/// A kernel whose grid the trace does not give is taken to fill any GPU.
models::KernelShape shape_of(const TraceOperation& kernel);

}  // namespace gpuvp::platform
