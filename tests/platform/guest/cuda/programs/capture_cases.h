// Stream capture: what becomes a node, and what is forbidden meanwhile.
#pragma once

#include <functional>
#include <thread>
#include <vector>

#include "check.h"

/// Appends a decimal digit, so that a value shows which kernels ran and in what order.
__global__ void append(int* value, int digit) { *value = *value * 10 + digit; }
__global__ void add_up(int* sum, const int* first, const int* second) { *sum = *first + *second; }

inline size_t node_count(cudaGraph_t graph) {
  size_t count = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}

inline size_t edge_count(cudaGraph_t graph) {
  size_t count = 0;
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, NO_EDGE_DATA & count));
  return count;
}

inline cudaGraph_t captured(cudaStream_t stream, const std::function<void()>& calls) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  calls();
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

inline cudaGraphExec_t instance_of(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

inline void run(cudaGraphExec_t executable, cudaStream_t stream = nullptr) {
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
}

inline void follow(cudaStream_t follower, cudaStream_t leader) {
  const cudaEvent_t event = new_event();
  OK(cudaEventRecord(event, leader));
  OK(cudaStreamWaitEvent(follower, event));
}

inline cudaStreamCaptureStatus capture_status(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  OK(cudaStreamIsCapturing(stream, &status));
  return status;
}

inline cudaError_t end_capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  const cudaError_t outcome = cudaStreamEndCapture(stream, &graph);
  EXPECT((graph != nullptr) == (outcome == cudaSuccess));
  return outcome;
}

inline void capture_of_one_stream() {
  int *device = on_device<int>(2), *host = pinned<int>(2), pageable = 1;
  for (const cudaStream_t stream : {new_stream(), cudaStreamPerThread}) {
    const cudaGraph_t graph = captured(stream, [&] {
      EXPECT_EQ(capture_status(stream), cudaStreamCaptureStatusActive);
      OK(cudaMemsetAsync(device + 1, 0, sizeof(int), stream));
      OK(cudaMemcpyAsync(device, &pageable, sizeof(int), cudaMemcpyHostToDevice, stream));
      for (int digit : {2, 3}) append<<<1, 1, 0, stream>>>(device, digit);
      OK(cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream));
      OK(cudaLaunchHostFunc(
          stream, [](void* value) { *static_cast<int*>(value) *= 2; }, host));
      OK(cudaMemcpyAsync(host + 1, host, sizeof(int), cudaMemcpyHostToHost, stream));
    });
    EXPECT_EQ(capture_status(stream), cudaStreamCaptureStatusNone);
    EXPECT(node_count(graph) == 7 && edge_count(graph) == 6);
    const cudaGraphExec_t executable = instance_of(graph);
    OK(cudaGraphDestroy(graph));
    for (pageable = 4; pageable < 6; ++pageable) {  // each launch reads it afresh
      run(executable, stream);
      EXPECT_EQ(host[1], 2 * (pageable * 100 + 23));
    }
    OK(cudaGraphExecDestroy(executable));
  }
}

inline void capture_of_forks_and_joins() {
  constexpr int branches = 12;
  int* values = on_device<int>(branches + 1);
  const cudaStream_t origin = new_stream();
  std::vector<cudaStream_t> sides(branches);
  for (cudaStream_t& side : sides) side = new_stream();
  const cudaGraph_t graph = captured(origin, [&] {
    OK(cudaMemsetAsync(values, 0, (branches + 1) * sizeof(int), origin));
    for (int i = 0; i < branches; ++i) {
      follow(sides[i], origin);
      EXPECT_EQ(capture_status(sides[i]), cudaStreamCaptureStatusActive);
      for (int digit : {i, 0}) append<<<1, 1, 0, sides[i]>>>(values + 1 + i, digit);
    }
    for (int i = 0; i < branches; ++i) {
      follow(origin, sides[i]);
      add_up<<<1, 1, 0, origin>>>(values, values, values + 1 + i);
    }
  });
  EXPECT_EQ(node_count(graph), 1 + 3 * branches);
  EXPECT_EQ(edge_count(graph), 4 * branches);
  EXPECT_EQ(fetch(values), 0);
  const cudaGraphExec_t executable = instance_of(graph);
  for (const cudaStream_t stream : {origin, cudaStream_t{}, sides[0]}) {
    run(executable, stream);
    EXPECT_EQ(fetch(values), 660);
  }
}

inline void capture_can_be_edited() {
  int* value = on_device<int>();
  const cudaStream_t stream = new_stream();
  const cudaEvent_t stamp = new_event(), start = new_event();
  const cudaGraph_t graph = captured(stream, [&] {
    append<<<1, 1, 0, stream>>>(value, 1);
    cudaStreamCaptureStatus status{};
    cudaGraph_t so_far = nullptr;
    const cudaGraphNode_t* last = nullptr;
    size_t count = 0;
    OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &so_far, &last, NO_EDGE_DATA & count));
    EXPECT(status == cudaStreamCaptureStatusActive && count == 1);
    cudaGraphNode_t own = nullptr;
    OK(cudaGraphAddEmptyNode(&own, so_far, last, count));
    OK(cudaStreamUpdateCaptureDependencies(stream, &own, NO_EDGE_DATA 1, cudaStreamSetCaptureDependencies));
    OK(cudaEventRecordWithFlags(stamp, stream, cudaEventRecordExternal));
    OK(cudaStreamWaitEvent(stream, start, cudaEventWaitExternal));
  });
  EXPECT(node_count(graph) == 4 && edge_count(graph) == 3);
  OK(cudaEventRecord(start, stream));
  run(instance_of(graph), stream);
  float milliseconds = 0;
  OK(cudaEventElapsedTime(&milliseconds, start, stamp));
  EXPECT(milliseconds > 0);
  EXPECT_EQ(cudaEventRecordWithFlags(stamp, stream, cudaEventRecordExternal), cudaErrorIllegalState);
  EXPECT_EQ(cudaStreamWaitEvent(stream, start, cudaEventWaitExternal), cudaErrorIllegalState);
}

/// What a call returns during a capture. It is negative if the capture is then invalid.
inline int during_capture(cudaStream_t stream, const std::function<cudaError_t()>& call,
                          cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  OK(cudaStreamBeginCapture(stream, mode));
  const int outcome = call();
  return end_capture(stream) == cudaSuccess ? outcome : -outcome;
}

#define IN_CAPTURE(call) during_capture(stream, [&] { return call; })
#define IN_RELAXED_CAPTURE(call) \
  during_capture(                \
      stream, [&] { return call; }, cudaStreamCaptureModeRelaxed)

inline cudaError_t launch_in(cudaStream_t stream, int threads = 1) {
  static int* const value = on_device<int>();
  cudaGetLastError();
  append<<<1, threads, 0, stream>>>(value, 0);
  return cudaGetLastError();
}

inline void what_a_capture_forbids() {
  constexpr int unsupported = -cudaErrorStreamCaptureUnsupported, implicit = -cudaErrorStreamCaptureImplicit;
  const cudaStream_t stream = new_stream(), other = new_stream();
  const cudaEvent_t earlier = new_event(), inside = new_event();
  const cudaGraphExec_t executable = instance_of(captured(stream, [] {}));
  int *device = on_device<int>(2), *spare = on_device<int>(), host = 0;
  const auto nothing = [](cudaStream_t, cudaError_t, void*) {};
  OK(launch_in(other));
  OK(cudaEventRecord(earlier, other));
  OK(cudaDeviceSynchronize());

  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaStreamSynchronize(stream)), unsupported);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaStreamQuery(stream)), unsupported);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaDeviceSynchronize()), unsupported);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaStreamAddCallback(stream, nothing, nullptr, 0)), unsupported);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaGraphLaunch(executable, stream)), unsupported);
  EXPECT_EQ(IN_RELAXED_CAPTURE(launch_in(cudaStreamLegacy)), implicit);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaMemcpy(&host, device, 4, cudaMemcpyDefault)), implicit);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaStreamSynchronize(cudaStreamLegacy)), implicit);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaStreamWaitEvent(stream, earlier)), -cudaErrorStreamCaptureIsolation);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaStreamWaitEvent(stream, new_event())), cudaSuccess);
  EXPECT_EQ(IN_RELAXED_CAPTURE((cudaEventRecord(inside, stream), cudaEventQuery(inside))), -cudaErrorCapturedEvent);
  EXPECT_EQ(IN_RELAXED_CAPTURE((cudaEventRecord(inside, stream), cudaEventSynchronize(inside))),
            -cudaErrorCapturedEvent);
  EXPECT_EQ(IN_RELAXED_CAPTURE((cudaEventRecord(inside, stream), cudaStreamWaitEvent(nullptr, inside))), implicit);
  EXPECT_EQ(cudaEventQuery(inside), cudaErrorInvalidValue);
  EXPECT_EQ(cudaStreamWaitEvent(other, inside), cudaErrorInvalidValue);
  EXPECT_EQ(IN_CAPTURE(launch_in(stream, 2000)), -cudaErrorInvalidValue);
  EXPECT_EQ(IN_CAPTURE(cudaFreeAsync(spare, stream)), cudaErrorInvalidValue);
  EXPECT_EQ(IN_CAPTURE(launch_in(other)), cudaSuccess);
  OK(cudaDeviceSynchronize());

  // These are merely unsafe.
  void* memory = nullptr;
  EXPECT_EQ(IN_CAPTURE(cudaMalloc(&memory, 4)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaMallocHost(&memory, 4)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaMallocManaged(&memory, 4)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaFree(spare)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaHostRegister(&host, 4, 0)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaStreamSynchronize(other)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaStreamQuery(other)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaEventQuery(earlier)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaEventSynchronize(earlier)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaMallocAsync(&memory, 4, other)), unsupported);
  EXPECT_EQ(IN_CAPTURE(cudaFreeAsync(spare, other)), unsupported);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaMalloc(&memory, 4)), cudaSuccess);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaFree(memory)), cudaSuccess);
  EXPECT_EQ(IN_RELAXED_CAPTURE(cudaStreamSynchronize(other)), cudaSuccess);
  EXPECT_EQ(during_capture(new_stream(cudaStreamNonBlocking), [] { return launch_in(nullptr); }), cudaSuccess);
  EXPECT_EQ(during_capture(new_stream(cudaStreamNonBlocking),
                           [&] { return cudaMemcpy(&host, device, 4, cudaMemcpyDefault); }),
            cudaSuccess);
}

inline void capture_modes() {
  const cudaStream_t stream = new_stream();
  const auto allocate_as = [](cudaStreamCaptureMode mode) {
    void* memory = nullptr;
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT_EQ(mode, cudaStreamCaptureModeGlobal);
    const cudaError_t outcome = cudaMalloc(&memory, 4);
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    return outcome;
  };
  const auto elsewhere = [](const std::function<cudaError_t()>& call) {
    cudaError_t outcome{};
    std::thread([&] { outcome = call(); }).join();
    return outcome;
  };
  const cudaStreamCaptureMode global = cudaStreamCaptureModeGlobal, local = cudaStreamCaptureModeThreadLocal;
  const auto in_another_thread = [&] { return elsewhere([&] { return allocate_as(global); }); };
  EXPECT_EQ(during_capture(stream, in_another_thread, global), -cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(during_capture(stream, in_another_thread, local), cudaSuccess);
  EXPECT_EQ(IN_CAPTURE(elsewhere([&] { return allocate_as(local); })), cudaSuccess);
  EXPECT_EQ(IN_CAPTURE(allocate_as(local)), -cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(IN_CAPTURE(allocate_as(cudaStreamCaptureModeRelaxed)), cudaSuccess);

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  OK(elsewhere([&] { return end_capture(stream); }));
  OK(cudaStreamBeginCapture(stream, local));
  EXPECT_EQ(elsewhere([&] { return end_capture(stream); }), cudaErrorStreamCaptureWrongThread);
  EXPECT_EQ(capture_status(stream), cudaStreamCaptureStatusNone);
}

inline void captures_that_end_badly() {
  const cudaStream_t stream = new_stream(), other = new_stream();
  const auto begin = [](cudaStream_t in) { return cudaStreamBeginCapture(in, cudaStreamCaptureModeRelaxed); };
  OK(launch_in(stream));
  EXPECT_EQ(begin(cudaStreamLegacy), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(end_capture(stream), cudaErrorIllegalState);

  OK(begin(stream));
  EXPECT_EQ(begin(stream), cudaErrorIllegalState);
  cudaStreamCaptureStatus status{};
  EXPECT_EQ(cudaStreamIsCapturing(cudaStreamLegacy, &status), cudaErrorStreamCaptureImplicit);
  EXPECT_EQ(capture_status(stream), cudaStreamCaptureStatusActive);
  cudaStreamQuery(stream);
  EXPECT_EQ(capture_status(stream), cudaStreamCaptureStatusInvalidated);
  EXPECT_EQ(launch_in(stream), cudaErrorStreamCaptureInvalidated);
  EXPECT_EQ(end_capture(stream), cudaErrorStreamCaptureInvalidated);

  OK(begin(stream));
  follow(other, stream);
  OK(end_capture(stream));  // a fork with no work need not join
  OK(begin(stream));
  follow(other, stream);
  OK(launch_in(other));
  EXPECT_EQ(end_capture(stream), cudaErrorStreamCaptureUnjoined);
  EXPECT_EQ(capture_status(other), cudaStreamCaptureStatusNone);

  OK(begin(stream));
  follow(other, stream);
  EXPECT_EQ(end_capture(other), cudaErrorStreamCaptureUnmatched);
  EXPECT_EQ(end_capture(stream), cudaErrorStreamCaptureInvalidated);

  const cudaEvent_t event = new_event();
  OK(begin(stream));
  OK(begin(other));
  OK(cudaEventRecord(event, other));
  EXPECT_EQ(cudaStreamWaitEvent(stream, event), cudaErrorStreamCaptureMerge);
  EXPECT_EQ(end_capture(stream), cudaErrorStreamCaptureInvalidated);
  EXPECT_EQ(end_capture(other), cudaErrorStreamCaptureInvalidated);
  OK(launch_in(stream));
  OK(cudaDeviceSynchronize());
}
