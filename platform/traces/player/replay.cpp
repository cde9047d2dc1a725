#include "platform/traces/player/replay.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/scaled_time.h"
#include "platform/traces/player/host_actions.h"

namespace gpuvp::platform {
namespace {

using models::GpuDescription;

/// The queueing of an operation behind another leaves no longer a gap than this, in units of `kernel_gap`.
constexpr int longest_gap = 10;

bool is_kernel(const TraceOperation& operation) { return operation.kind == TraceOperation::Kind::kernel; }

double volume(const std::array<std::uint32_t, 3>& sizes) { return static_cast<double>(sizes[0]) * sizes[1] * sizes[2]; }

/// Lists the operations, each kernel with the gap that the card left before it if it was queued in time.
void list_operations(Replay& replay, const GpuDescription& card) {
  const Trace& trace = *replay.trace;
  std::vector<Time> last_end;
  for (const TraceStep& step : trace.steps) {
    last_end.assign(trace.streams.size(), Time::min() / 2);
    for (const TraceCall& call : step.calls) {
      if (call.kind != TraceCall::Kind::submit) continue;
      const TraceOperation& operation = step.operations[call.operation];
      const Time before = std::exchange(last_end[call.stream], operation.start + operation.duration);
      const Time gap = std::max(operation.start - before, Time{});
      const bool was_queued = call.start + call.duration + card.launch_latency < before;
      const bool is_the_cards = gap < (was_queued ? longest_gap : 1) * card.kernel_gap;
      replay.operations.push_back({&operation, operation.duration, is_the_cards ? std::optional(gap) : std::nullopt});
    }
  }
}

/// Kernels that ran side by side slowed each other down, and the model will do that again. So each keeps only its
/// share of any time in which together they wanted more room than the card has.
void undo_overlaps(Replay& replay, std::uint32_t gpu, const GpuDescription& card) {
  struct Edge {
    Time time;
    std::uint32_t operation;
    float room;  ///< as a share of the card's; negative at the kernel's end
  };
  std::vector<Edge> edges;
  Time step_start{};
  std::uint32_t index = 0;
  for (const TraceStep& step : replay.trace->steps) {
    for (const TraceOperation& operation : step.operations) {
      if (is_kernel(operation) && replay.trace->streams[operation.stream].gpu == gpu && operation.duration > Time{}) {
        const models::KernelShape shape = shape_of(operation);
        const double fit = std::max(1U, models::resident_blocks(card, shape)) * card.sms;
        const auto room = static_cast<float>(std::min(1.0, static_cast<double>(shape.blocks) / fit));
        edges.push_back({step_start + operation.start, index, room});
        edges.push_back({step_start + operation.start + operation.duration, index, -room});
      }
      ++index;
    }
    step_start += step.duration;
  }
  std::ranges::stable_sort(edges, {}, &Edge::time);

  Time lost{};  // so far, by a kernel that ran all along
  Time last{};
  double wanted = 0;
  for (const Edge& edge : edges) {
    if (wanted > 1.001) lost += from_seconds(to_seconds(edge.time - last) * (1 - 1 / wanted));
    last = edge.time;
    wanted += edge.room;
    replay.operations[edge.operation].duration += edge.room > 0 ? lost : -lost;
  }
}

}  // namespace

models::KernelShape shape_of(const TraceOperation& kernel) {
  constexpr models::KernelShape unknown{.blocks = 1 << 16, .threads_per_block = 256};
  if (volume(kernel.grid) == 0 || volume(kernel.block) == 0) return unknown;
  return {static_cast<std::uint64_t>(std::min(volume(kernel.grid), 1e18)),
          static_cast<std::uint32_t>(std::min(volume(kernel.block), 1024.0)), kernel.registers_per_thread,
          kernel.bytes};
}

Time Replay::work_before(std::size_t action) const {
  // Coming back from a wait and starting anew takes a few calls' time, in which the GPU idles.
  const bool follows_wait = action == 0 || actions[action - 1].kind >= ReplayAction::Kind::host_wait;
  const Time recorded = actions[action].work;
  return std::max(scaled(recorded, host_scale), std::min(recorded, (follows_wait ? 3 : 1) * shortest_call));
}

models::KernelCost Replay::cost_of_kernel(std::uint32_t operation, double duty) const {
  // Power goes with the cube of the clock, so the card throttles only above a duty of 1 / throttling^3.
  const double power = duty * throttling * throttling * throttling;
  const double slowing = power <= 1 ? 1 : 1 + (throttling - 1) * (power - 1) / (power / duty - 1);
  const ReplayOperation& kernel = operations[operation];
  return {.name = trace->names[kernel.recorded->name],
          .duration = scaled(kernel.duration, kernel_scale * slowing),
          .shape = shape_of(*kernel.recorded),
          .kind = classes[kernel.recorded->name],
          .source = kernel.is_estimate ? models::CostSource::estimated : models::CostSource::recorded,
          .gap = kernel.gap};
}

models::Operation Replay::gpu_operation(std::uint32_t operation) const {
  const TraceOperation& recorded = *operations[operation].recorded;
  const Time duration = std::max(operations[operation].duration, Time{1});
  if (is_kernel(recorded)) return models::KernelOperation{};
  if (recorded.kind == TraceOperation::Kind::memset) return models::FillOperation{recorded.bytes, duration};
  auto direction = models::CopyDirection::to_host;
  if (recorded.direction == TraceOperation::Direction::to_device) direction = models::CopyDirection::to_device;
  if (recorded.direction == TraceOperation::Direction::within_device) direction = models::CopyDirection::on_device;
  if (recorded.direction == TraceOperation::Direction::between_devices) direction = models::CopyDirection::to_peer;
  return models::CopyOperation{direction, recorded.bytes, recorded.pageable, duration};
}

Replay make_replay(std::shared_ptr<const Trace> trace, const GpuDescription& card) {
  Replay replay{.trace = std::move(trace), .shortest_call = card.launch_call};
  replay.actions = host_actions(*replay.trace, card);
  list_operations(replay, card);
  for (std::uint32_t gpu = 0; gpu < replay.trace->gpus.size(); ++gpu) undo_overlaps(replay, gpu, card);
  for (const std::string& name : replay.trace->names) replay.classes.push_back(models::classify_kernel(name));
  return replay;
}

}  // namespace gpuvp::platform
