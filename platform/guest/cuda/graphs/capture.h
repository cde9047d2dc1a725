#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "platform/guest/cuda/context.h"
#include "platform/guest/cuda/graphs/graph.h"

namespace gpuvp::guest {

class Call;

/// One sequence from cudaStreamBeginCapture to cudaStreamEndCapture.
struct Capture {
  unsigned long long id = 0;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::uint32_t thread = 0;
  std::shared_ptr<Graph> graph;
  /// The one that began it, and those that have joined by waiting for an event. None once it has ended.
  std::vector<std::shared_ptr<Stream>> streams;
  bool is_invalid = false;

  bool has_a_stream_in(const Context& context) const;
  /// Invalidates it, and throws.
  [[noreturn]] void fail(cudaError_t code);
  void release_streams();
};

// What each operation asks first. When one of these throws, the captures concerned are invalid from then on.

/// Whether work for the stream goes into a graph. Throws if it may go nowhere.
bool is_captured(Call& call, const std::shared_ptr<Stream>& stream);
/// For what cannot be captured.
void forbid_capture(Call& call, const std::shared_ptr<Stream>& stream);
void forbid_capture(Call& call, const Context& context);
void forbid_capture(const Event& event);
/// For the calls that CUDA deems unsafe beside a capture, which the modes of the thread and of the captures decide.
void forbid_beside_capture(Call& call);

/// Adds a node behind the stream's earlier ones.
void capture(Call& call, Stream& stream, Work work);
/// Both return whether a capture is concerned, and so has dealt with the call.
bool capture_record(Call& call, const std::shared_ptr<Stream>& stream, const std::shared_ptr<Event>& event,
                    bool is_external);
bool capture_wait(Call& call, const std::shared_ptr<Stream>& stream, const std::shared_ptr<Event>& event,
                  bool is_external);

/// Into `graph` after `dependencies`, or if that is null into a new one.
void begin_capture(Call& call, const std::shared_ptr<Stream>& stream, cudaStreamCaptureMode mode,
                   std::shared_ptr<Graph> graph = {}, std::vector<cudaGraphNode_t> dependencies = {});
cudaGraph_t end_capture(Call& call, const std::shared_ptr<Stream>& stream);
cudaStreamCaptureStatus capture_status(Call& call, const Stream& stream);
void add_dependencies(Stream& stream, std::span<const cudaGraphNode_t> nodes);

}  // namespace gpuvp::guest
