#include "platform/guest/cuda/graphs/capture.h"

#include <algorithm>
#include <utility>

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

/// Invalidates each capture that is `concerned`, and throws if there was one.
template <class Predicate>
void fail_captures(Call& call, cudaError_t code, Predicate concerned) {
  bool any = false;
  for (const std::shared_ptr<Capture>& capture : call.runtime.graphs.captures) {
    if (concerned(*capture)) any = capture->is_invalid = true;
  }
  require(!any, code);
}

/// Whether work in `stream` would have to wait for captured work, by the rules of the legacy default stream.
bool holds_up(const Capture& capture, const Stream& stream) {
  return stream.id == 0 && std::ranges::any_of(capture.streams, [&](const StreamPointer& member) {
           return &member->context == &stream.context && member->flags != cudaStreamNonBlocking;
         });
}

std::vector<Node*> dependencies_of(Call& call, const Stream& stream) {
  const auto& [capture, nodes] = stream.capturing;
  return call.runtime.graphs.handles.nodes(*capture->graph, nodes.data(), nodes.size());
}

/// Whether the first stream has waited for the work of all the others.
bool is_joined(Call& call, const Capture& capture) {
  std::vector<Node*> to_visit = dependencies_of(call, *capture.streams.front());
  std::set<cudaGraphNode_t> awaited;
  while (!to_visit.empty()) {
    Node* node = to_visit.back();
    to_visit.pop_back();
    if (!awaited.insert(handle_of(node)).second) continue;
    to_visit.insert(to_visit.end(), node->dependencies.begin(), node->dependencies.end());
  }
  for (const StreamPointer& stream : capture.streams) {
    for (cudaGraphNode_t node : stream->capturing.dependencies) {
      if (!awaited.contains(node)) return false;
    }
  }
  return true;
}

}  // namespace

bool Capture::has_a_stream_in(const Context& context) const {
  return std::ranges::any_of(streams, [&](const StreamPointer& stream) { return &stream->context == &context; });
}

void Capture::fail(cudaError_t code) {
  is_invalid = true;
  throw CudaError{code};
}

void Capture::release_streams() {
  for (const StreamPointer& stream : std::exchange(streams, {})) stream->capturing = {};
  graph.reset();
}

bool is_captured(Call& call, const StreamPointer& stream) {
  if (call.runtime.graphs.captures.empty()) return false;
  fail_captures(call, cudaErrorStreamCaptureImplicit, [&](const Capture& other) { return holds_up(other, *stream); });
  const std::shared_ptr<Capture>& capture = stream->capturing.capture;
  require(!capture || !capture->is_invalid, cudaErrorStreamCaptureInvalidated);
  return capture != nullptr;
}

void forbid_capture(Call& call, const StreamPointer& stream) {
  if (is_captured(call, stream)) stream->capturing.capture->fail(cudaErrorStreamCaptureUnsupported);
}

void forbid_capture(Call& call, const Context& context) {
  fail_captures(call, cudaErrorStreamCaptureUnsupported,
                [&](const Capture& capture) { return capture.has_a_stream_in(context); });
}

void forbid_capture(const Event& event) {
  if (!event.captured.capture) return;
  require(!event.captured.capture->streams.empty());
  event.captured.capture->fail(cudaErrorCapturedEvent);
}

void forbid_beside_capture(Call& call) {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return;
  fail_captures(call, cudaErrorStreamCaptureUnsupported, [](const Capture& capture) {
    if (capture.thread == thread_number()) return capture.mode != cudaStreamCaptureModeRelaxed;
    return capture.mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
  });
}

void capture(Call& call, Stream& stream, Work work) {
  Node& node =
      add_node(*stream.capturing.capture->graph, stream.context, std::move(work), dependencies_of(call, stream));
  stream.capturing.dependencies = {handle_of(&node)};
}

bool capture_record(Call& call, const StreamPointer& stream, const std::shared_ptr<Event>& event, bool is_external) {
  if (!is_captured(call, stream)) {
    require(!is_external, cudaErrorIllegalState);
    return false;
  }
  if (is_external) {
    capture(call, *stream, RecordWork{event});
  } else {
    event->captured = stream->capturing;
  }
  return true;
}

bool capture_wait(Call& call, const StreamPointer& stream, const std::shared_ptr<Event>& event, bool is_external) {
  const bool is_capturing = is_captured(call, stream);
  const std::shared_ptr<Capture> own = stream->capturing.capture, events = event->captured.capture;
  if (is_external) {
    require(is_capturing, cudaErrorIllegalState);
    capture(call, *stream, WaitWork{event});
    return true;
  }
  if (!events) {
    if (is_capturing && event->recorded) own->fail(cudaErrorStreamCaptureIsolation);
    return is_capturing;
  }

  require(!events->streams.empty());
  require(!events->is_invalid, cudaErrorStreamCaptureInvalidated);
  if (stream->id == 0) events->fail(cudaErrorStreamCaptureImplicit);
  if (is_capturing && own != events) {
    events->is_invalid = true;
    own->fail(cudaErrorStreamCaptureMerge);
  }
  if (!is_capturing) events->streams.push_back(stream);
  stream->capturing.capture = events;
  add_dependencies(*stream, event->captured.dependencies);
  return true;
}

void begin_capture(Call& call, const StreamPointer& stream, cudaStreamCaptureMode mode, std::shared_ptr<Graph> graph,
                   std::vector<cudaGraphNode_t> dependencies) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  require(stream->id != 0, cudaErrorStreamCaptureUnsupported);
  require(!stream->capturing.capture, cudaErrorIllegalState);
  Graphs& graphs = call.runtime.graphs;
  if (!graph) graph = std::make_shared<Graph>(graphs.handles);
  graphs.captures.push_back(
      std::make_shared<Capture>(Capture{++graphs.captures_begun, mode, thread_number(), std::move(graph), {stream}}));
  stream->capturing = {graphs.captures.back(), std::move(dependencies)};
}

cudaGraph_t end_capture(Call& call, const StreamPointer& stream) {
  const std::shared_ptr<Capture> capture = stream->capturing.capture;
  require(capture != nullptr, cudaErrorIllegalState);
  if (capture->streams.front() != stream) capture->fail(cudaErrorStreamCaptureUnmatched);

  cudaError_t outcome = cudaSuccess;
  if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != thread_number()) {
    outcome = cudaErrorStreamCaptureWrongThread;
  } else if (capture->is_invalid) {
    outcome = cudaErrorStreamCaptureInvalidated;
  } else if (!is_joined(call, *capture)) {
    outcome = cudaErrorStreamCaptureUnjoined;
  }
  const std::shared_ptr<Graph> graph = capture->graph;
  capture->release_streams();
  std::erase(call.runtime.graphs.captures, capture);
  require(outcome == cudaSuccess, outcome);
  return call.runtime.graphs.hand_out(graph);
}

cudaStreamCaptureStatus capture_status(Call& call, const Stream& stream) {
  for (const auto& other : call.runtime.graphs.captures)
    require(!holds_up(*other, stream), cudaErrorStreamCaptureImplicit);
  if (!stream.capturing.capture) return cudaStreamCaptureStatusNone;
  return stream.capturing.capture->is_invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

void add_dependencies(Stream& stream, std::span<const cudaGraphNode_t> nodes) {
  std::vector<cudaGraphNode_t>& dependencies = stream.capturing.dependencies;
  for (cudaGraphNode_t node : nodes) {
    if (std::ranges::count(dependencies, node) == 0) dependencies.push_back(node);
  }
}

}  // namespace gpuvp::guest

using namespace gpuvp::guest;

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  if (mode == nullptr || static_cast<unsigned>(*mode) > cudaStreamCaptureModeRelaxed)
    return remember(cudaErrorInvalidValue);
  std::swap(*mode, thread_mode);
  return cudaSuccess;
}
