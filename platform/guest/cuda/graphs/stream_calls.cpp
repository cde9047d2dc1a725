// The calls that take both a graph and a stream. default_stream.h says why this file is compiled twice.
#include "platform/guest/cuda/default_stream.h"

using namespace gpuvp::guest;

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) { begin_capture(call, stream, mode); });
}

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                                          [[maybe_unused]] const cudaGraphEdgeData* data, size_t count,
                                          cudaStreamCaptureMode mode) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    const Graphs& graphs = call.runtime.graphs;
    const auto found = graphs.owned.find(graph);
    require(found != graphs.owned.end());
    graphs.handles.nodes(*found->second, dependencies, count);
    GPUVP_WITH_EDGE_DATA(accept_edge_data(call, data, count));
    begin_capture(call, stream, mode, found->second, {dependencies, dependencies + count});
  });
}
#endif

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    cudaGraph_t unwanted = nullptr;
    cudaGraph_t& captured = graph != nullptr ? *graph : unwanted;
    captured = nullptr;
    captured = end_capture(call, stream);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) { result(status) = capture_status(call, *stream); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
                                     GPUVP_WITH_EDGE_DATA(const cudaGraphEdgeData** data, ) size_t* count) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    result(status) = capture_status(call, *stream);
    if (*status != cudaStreamCaptureStatusActive) return;
    const CapturePoint& point = stream->capturing;
    if (id != nullptr) *id = point.capture->id;
    if (graph != nullptr) *graph = handle_of(point.capture->graph.get());
    if (dependencies != nullptr) *dependencies = point.dependencies.data();
    if (count != nullptr) *count = point.dependencies.size();
#if CUDART_VERSION >= 13000
    static auto& ordinary_edges = *new std::map<std::size_t, std::vector<cudaGraphEdgeData>>;  // by count; all zeros
    const std::size_t size = point.dependencies.size();
    if (data != nullptr) *data = ordinary_edges.try_emplace(size, size).first->second.data();
#endif
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                GPUVP_WITH_EDGE_DATA(const cudaGraphEdgeData* data, ) size_t count,
                                                unsigned flags) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    require(flags <= cudaStreamSetCaptureDependencies);
    require(is_captured(call, stream), cudaErrorIllegalState);
    call.runtime.graphs.handles.nodes(*stream->capturing.capture->graph, dependencies, count);
    GPUVP_WITH_EDGE_DATA(accept_edge_data(call, data, count));
    const std::vector nodes(dependencies, dependencies + count);  // they may be the stream's own list
    if (flags == cudaStreamSetCaptureDependencies) stream->capturing.dependencies.clear();
    add_dependencies(*stream, nodes);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    forbid_capture(call, stream);
    call.runtime.graphs.executable(executable)->launch(call, stream);
  });
}

/// A first launch costs no more than any other here, so there is nothing to prepare.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t handle) {
  return in_stream(__func__, handle, [&](Call& call, auto stream) {
    forbid_capture(call, stream);
    call.runtime.graphs.executable(executable);
  });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return api(__func__, [&](Call& call) {
    result(parameters).result_out = cudaGraphInstantiateError;
    parameters->errNode_out = nullptr;
    require(executable != nullptr);
    *executable = instantiate(call, graph, parameters->flags);
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}
