#include "platform/guest/cuda/graphs/executable.h"

#include <cstdio>

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

/// The operations of earlier graphs that may be waiting in a stream before a launch blocks.
constexpr std::uint64_t deepest_graph_queue = 1 << 16;

/// Queues a node's work, at no cost to the host but its own instructions.
struct QueueWork {
  Call& call;
  const StreamPointer& stream;

  void operator()(const KernelWork& work) const { queue_kernel(stream, work, true); }
  void operator()(const FillWork& work) const { queue_transfer(call, stream, work.transfer); }
  void operator()(const HostWork& work) const { queue_on_host(call, stream, host_task(work)); }
  void operator()(const RecordWork& work) const { queue_record(stream, *work.event); }

  void operator()(const CopyWork& work) const {
    for (const Transfer& transfer : work.transfers) queue_transfer(call, stream, transfer);
  }

  void operator()(const WaitWork& work) const {
    if (work.event->recorded) queue_wait(call, stream, *work.event->recorded);
  }

  /// The schedule and GraphMemory have seen to the other kinds.
  void operator()(const auto& /*work*/) const {}
};

}  // namespace

Executable::Executable(Graph& original, unsigned long long flags)
    : graph_(original.clone()), flags_(flags), schedule_(make_schedule(*graph_)) {
  require(!original.has_memory_nodes() || original.instance.expired(), cudaErrorNotSupported);
  original.instance = graph_;
  for (Node* node : graph_->all_nodes()) twins_[node->original] = node;
}

Node& Executable::twin_of(const Node& original) const {
  const auto found = twins_.find(original.id);
  require(found != twins_.end());
  return *found->second;
}

void Executable::launch(Call& call, const StreamPointer& stream) {
  call.unlocked([] { std::fflush(stdout); });  // what its kernels print must come after what the host has
  if (stream->submitted > deepest_graph_queue) call.wait({stream, stream->submitted - deepest_graph_queue});
  call.prepare_to_queue(stream);

  GraphMemory& memory = call.runtime.graphs.memory;
  if (graph_->has_memory_nodes()) {
    memory.prepare_launch(call, schedule_, (flags_ & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0);
  }
  const Ring::Batch one_doorbell(stream->context.ring());
  // Launches of one executable never overlap.
  if (last_launch_ && last_launch_->stream != stream) queue_wait(call, stream, *last_launch_);
  queue_steps(call, stream);
  last_launch_ = end_of(stream);
  stream->last_graph = stream->submitted;
  if (graph_->has_memory_nodes()) GraphMemory::note_launch(schedule_, *last_launch_);
}

void Executable::queue_steps(Call& call, const StreamPointer& stream) const {
  std::vector<StreamPointer> lanes;
  std::optional<Mark> start;
  for (const auto [context, number] : schedule_.lanes) {
    if (context == &stream->context && number == 0) {
      lanes.push_back(stream);
      continue;
    }
    // The record completes when the stream's turn has come, the rules of the default stream included.
    if (!start) start = send(stream, abi::Record{});
    queue_wait(call, lanes.emplace_back(context->side_stream(*stream, number)), *start);
  }

  std::vector<std::uint64_t> ends;
  ends.reserve(schedule_.steps.size());
  for (const Schedule::Step& step : schedule_.steps) {
    const StreamPointer& lane = lanes[step.lane];
    for (const std::size_t other : step.awaited)
      queue_wait(call, lane, {lanes[schedule_.steps[other].lane], ends[other]});
    if (step.node->enabled) std::visit(QueueWork{call, lane}, step.node->work);
    ends.push_back(lane->submitted);
  }
  for (const StreamPointer& lane : lanes) {
    if (lane != stream) queue_wait(call, stream, end_of(lane));
  }
}

}  // namespace gpuvp::guest
