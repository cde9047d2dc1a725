// Graphs that are built node by node, and their executables.
#pragma once

#include <chrono>
#include <vector>

#include "capture_cases.h"
#include "check.h"
#include "stream_cases.h"

using Nodes = std::vector<cudaGraphNode_t>;

inline cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

/// The parameters of `append`.
struct Appending {
  Appending(int* to, int what) : value(to), digit(what) {}

  int* value;
  int digit;
  void* arguments[2] = {&value, &digit};
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(append), 1, 1, 0, arguments};
};

inline cudaGraphNode_t add_append(cudaGraph_t graph, const Nodes& after, int* value, int digit) {
  const Appending call(value, digit);
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &call.parameters));
  return node;
}

inline cudaGraph_t chain(int* value, const std::vector<int>& digits) {
  const cudaGraph_t graph = new_graph();
  Nodes last;
  for (const int digit : digits) last = {add_append(graph, last, value, digit)};
  return graph;
}

inline int result_of(cudaGraphExec_t executable, int* value) {
  OK(cudaMemset(value, 0, sizeof(int)));
  run(executable);
  return fetch(value);
}

inline cudaGraphNodeType type_of(cudaGraphNode_t node) {
  cudaGraphNodeType type{};
  OK(cudaGraphNodeGetType(node, &type));
  return type;
}

inline void nodes_of_every_kind() {
  int *device = on_device<int>(100), *host = pinned<int>(100);
  const cudaEvent_t event = new_event();
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t fill, rows, child, empty, to_symbol, from_symbol, down, on_host, record;
  const cudaMemsetParams words{device, 0, 7, 4, 99, 1}, halves{device + 10, 16, 0x0102, 2, 2, 3};
  const cudaHostNodeParams twice{[](void* value) { *static_cast<int*>(value) *= 2; }, host};
  OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &words));
  OK(cudaGraphAddMemsetNode(&rows, graph, &fill, 1, &halves));
  const cudaGraphNode_t kernel = add_append(graph, {fill}, device, 1);
  OK(cudaGraphAddChildGraphNode(&child, graph, &kernel, 1, chain(device, {2, 3})));
  OK(cudaGraphAddEmptyNode(&empty, graph, Nodes{rows, child}.data(), 2));
  OK(cudaGraphAddMemcpyNodeToSymbol(&to_symbol, graph, &empty, 1, total, device, 4, 0, cudaMemcpyDeviceToDevice));
  OK(cudaGraphAddMemcpyNodeFromSymbol(&from_symbol, graph, &to_symbol, 1, device + 1, total, 4, 0, cudaMemcpyDefault));
  OK(cudaGraphAddMemcpyNode1D(&down, graph, &from_symbol, 1, host, device, 400, cudaMemcpyDeviceToHost));
  OK(cudaGraphAddHostNode(&on_host, graph, &down, 1, &twice));
  OK(cudaGraphAddEventRecordNode(&record, graph, &on_host, 1, event));

  OK(cudaGraphLaunch(instance_of(graph), new_stream(cudaStreamNonBlocking)));
  OK(cudaEventSynchronize(event));
  EXPECT(host[0] == 2 * 7123 && host[1] == 7123);
  EXPECT(host[98] == 7 && host[99] == 0 && host[14] == 0x01020102 && host[15] == 7 && host[22] == 7);

  EXPECT(type_of(child) == cudaGraphNodeTypeGraph && type_of(record) == cudaGraphNodeTypeEventRecord);
  cudaKernelNodeParams launch{};
  cudaMemcpy3DParms copy{};
  cudaMemsetParams set{};
  cudaGraph_t inner = nullptr;
  OK(cudaGraphKernelNodeGetParams(kernel, &launch));
  EXPECT(launch.func == reinterpret_cast<void*>(append) && *static_cast<int*>(launch.kernelParams[1]) == 1);
  OK(cudaGraphMemcpyNodeGetParams(down, &copy));
  EXPECT(copy.dstPtr.ptr == host && copy.extent.width == 400 && copy.extent.depth == 1);
  OK(cudaGraphMemsetNodeGetParams(rows, &set));
  EXPECT(set.value == 0x0102 && set.height == 3);
  EXPECT_EQ(cudaGraphMemsetNodeGetParams(kernel, &set), cudaErrorInvalidValue);
  OK(cudaGraphChildGraphNodeGetGraph(child, &inner));
  EXPECT_EQ(node_count(inner), 2);
}

inline void edges_and_clones() {
  int* value = on_device<int>();
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t late = add_append(graph, {}, value, 2), early = add_append(graph, {}, value, 1);
  OK(cudaGraphAddDependencies(graph, &early, &late, NO_EDGE_DATA 1));
  EXPECT_EQ(cudaGraphAddDependencies(graph, &early, &late, NO_EDGE_DATA 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGraphAddDependencies(graph, &late, &late, NO_EDGE_DATA 1), cudaErrorInvalidValue);
  EXPECT_EQ(result_of(instance_of(graph), value), 12);

  cudaGraphNode_t found[3] = {late, late, late}, node = nullptr;
  size_t count = 3;
  OK(cudaGraphGetRootNodes(graph, found, &count));
  EXPECT(count == 1 && found[0] == early && found[2] == nullptr);
  OK(cudaGraphNodeGetDependentNodes(early, found, NO_EDGE_DATA & count));
  EXPECT(found[0] == late);
  OK(cudaGraphGetEdges(graph, found, found + 1, NO_EDGE_DATA & count));
  EXPECT(found[0] == early && found[1] == late);
  EXPECT_EQ(cudaGraphAddEmptyNode(&node, graph, Nodes{late, late}.data(), 2), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGraphAddEmptyNode(&node, new_graph(), &late, 1), cudaErrorInvalidValue);

  cudaGraph_t clone = nullptr;
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(&node, late, clone));
  const Appending other(value, 9);
  OK(cudaGraphKernelNodeSetParams(node, &other.parameters));
  EXPECT_EQ(result_of(instance_of(clone), value), 19);
  OK(cudaGraphDestroyNode(node));
  EXPECT(node_count(clone) == 1 && edge_count(clone) == 0);

  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphAddDependencies(graph, &late, &early, NO_EDGE_DATA 1));
  EXPECT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaErrorInvalidValue);
  OK(cudaGraphRemoveDependencies(graph, &early, &late, NO_EDGE_DATA 1));
  EXPECT_EQ(cudaGraphRemoveDependencies(graph, &early, &late, NO_EDGE_DATA 1), cudaErrorInvalidValue);
  EXPECT_EQ(result_of(instance_of(graph), value), 21);
  run(instance_of(new_graph()));
  EXPECT_EQ(cudaGraphLaunch(nullptr, nullptr), cudaErrorInvalidValue);
}

inline cudaGraphExecUpdateResult update(cudaGraphExec_t executable, cudaGraph_t graph) {
  cudaGraphExecUpdateResultInfo outcome{};
  const cudaError_t status = cudaGraphExecUpdate(executable, graph, &outcome);
  EXPECT_EQ(status, outcome.result == cudaGraphExecUpdateSuccess ? cudaSuccess : cudaErrorGraphExecUpdateFailure);
  return outcome.result;
}

inline void executables_take_new_parameters() {
  int* value = on_device<int>();
  const cudaGraph_t graph = new_graph();
  const cudaGraphNode_t first = add_append(graph, {}, value, 1), second = add_append(graph, {first}, value, 2);
  const cudaGraphExec_t executable = instance_of(graph);
  const Appending other(value, 7);
  {
    const Obstacle obstacle(nullptr);
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaGraphExecKernelNodeSetParams(executable, second, &other.parameters));  // not for the launch under way
  }
  EXPECT_EQ(fetch(value), 12);
  EXPECT_EQ(result_of(executable, value), 17);
  OK(cudaGraphNodeSetEnabled(executable, first, 0));
  EXPECT_EQ(result_of(executable, value), 7);
  EXPECT_EQ(update(executable, chain(value, {3, 4})), cudaGraphExecUpdateSuccess);
  EXPECT_EQ(result_of(executable, value), 4);
  OK(cudaGraphNodeSetEnabled(executable, first, 1));

  const cudaGraph_t apart = new_graph(), changed = new_graph();
  for (const int digit : {5, 6}) add_append(apart, {}, value, digit);
  cudaGraphNode_t empty = nullptr;
  OK(cudaGraphAddEmptyNode(&empty, changed, nullptr, 0));
  add_append(changed, {empty}, value, 8);
  EXPECT_EQ(update(executable, chain(value, {5, 6, 7})), cudaGraphExecUpdateErrorTopologyChanged);
  EXPECT_EQ(update(executable, apart), cudaGraphExecUpdateErrorTopologyChanged);
  EXPECT_EQ(update(executable, changed), cudaGraphExecUpdateErrorNodeTypeChanged);
  EXPECT_EQ(result_of(executable, value), 34);
  EXPECT_EQ(cudaGraphExecKernelNodeSetParams(executable, add_append(graph, {}, value, 0), &other.parameters),
            cudaErrorInvalidValue);

  const cudaGraph_t outer = new_graph();
  cudaGraphNode_t child, copy;
  int* host = pinned<int>(2);
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, chain(value, {1, 2})));
  OK(cudaGraphAddMemcpyNode1D(&copy, outer, &child, 1, host, value, 4, cudaMemcpyDefault));
  const cudaGraphExec_t nested = instance_of(outer);
  OK(cudaGraphExecChildGraphNodeSetParams(nested, child, chain(value, {8, 9})));
  OK(cudaGraphExecMemcpyNodeSetParams1D(nested, copy, host + 1, value, 4, cudaMemcpyDefault));
  EXPECT(result_of(nested, value) == 89 && host[0] == 0 && host[1] == 89);
}

inline void graphs_keep_stream_order() {
  int* values = on_device<int>(2);
  const cudaGraph_t graph = new_graph();
  for (int* value : {values, values + 1}) add_append(graph, {}, value, 1);
  const cudaGraphExec_t executable = instance_of(graph);
  const cudaStream_t first = new_stream(), second = new_stream();
  run(executable, first);
  EXPECT(!waits_for(first, [&] { OK(cudaGraphLaunch(executable, first)); }));
  EXPECT(!waits_for(first, [&] { run(executable, second); }));
  EXPECT(waits_for(cudaStreamLegacy, [&] { run(executable, second); }));
  EXPECT(waits_for(first, [&] {
    OK(cudaGraphLaunch(executable, first));
    run(executable, second);  // launches of one executable never overlap
  }));
  OK(cudaMemset(values, 0, 2 * sizeof(int)));
  const Obstacle obstacle(first);
  append<<<1, 1, 0, first>>>(values + 1, 5);
  OK(cudaGraphLaunch(executable, first));
  OK(cudaGraphExecDestroy(executable));
  append<<<1, 1, 0, first>>>(values + 1, 6);
  OK(cudaStreamDestroy(first));
  EXPECT_EQ(fetch(values + 1), 516);
}

inline void graphs_that_allocate() {
  const cudaStream_t stream = new_stream();
  int *kept = nullptr, *scratch = nullptr;
  const cudaGraph_t graph = captured(stream, [&] {
    OK(cudaMallocAsync(&kept, sizeof(int), stream));
    OK(cudaMallocAsync(&scratch, 4 << 20, stream));
    OK(cudaMemsetAsync(scratch, 0, sizeof(int), stream));
    append<<<1, 1, 0, stream>>>(scratch, 4);
    add_up<<<1, 1, 0, stream>>>(kept, scratch, scratch);
    OK(cudaFreeAsync(scratch, stream));
  });
  cudaGraphExec_t executable = instance_of(graph), second = nullptr;
  cudaGraph_t clone = nullptr;
  EXPECT_EQ(cudaGraphInstantiate(&second, graph, 0), cudaErrorNotSupported);
  EXPECT_EQ(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
  run(executable, stream);
  EXPECT_EQ(fetch(kept), 8);
  EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);  // `kept` has not been freed
  OK(cudaFreeAsync(kept, stream));
  run(executable, stream);
  OK(cudaFree(kept));
  run(executable, stream);
  run(instance_of(captured(stream, [&] { OK(cudaFreeAsync(kept, stream)); })), stream);

  const auto reserved = [] {
    uint64_t bytes = 0;
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &bytes));
    return bytes;
  };
  EXPECT(reserved() >= 4 << 20);
  OK(cudaDeviceGraphMemTrim(0));
  EXPECT_EQ(reserved(), 0);

  OK(cudaGraphExecDestroy(executable));
  executable = instance_of(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  for (int i = 0; i < 2; ++i) run(executable, stream);
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
  EXPECT_EQ(fetch(kept), 8);  // it outlasts its graph
  OK(cudaFree(kept));
}

inline void graphs_across_devices() {
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  const int other = count - 1;  // with one GPU, it stands in for the second
  OK(cudaSetDevice(other));
  int* there = on_device<int>();
  const cudaStream_t far = new_stream();
  const cudaEvent_t done = new_event();
  OK(cudaSetDevice(0));
  int* here = on_device<int>();
  const cudaStream_t near = new_stream();
  const cudaGraphExec_t executable = instance_of(captured(near, [&] {
    append<<<1, 1, 0, near>>>(here, 1);
    follow(far, near);
    OK(cudaSetDevice(other));
    OK(cudaMemcpyAsync(there, here, sizeof(int), cudaMemcpyDefault, far));
    append<<<1, 1, 0, far>>>(there, 2);
    OK(cudaEventRecord(done, far));
    OK(cudaSetDevice(0));
    OK(cudaStreamWaitEvent(near, done));
    OK(cudaMemcpyAsync(here, there, sizeof(int), cudaMemcpyDefault, near));
  }));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, near));
  EXPECT_EQ(fetch(here), 1212);
}

inline double microseconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

inline void graphs_spare_the_host() {
  int* value = on_device<int>();
  const cudaStream_t stream = new_stream();
  const auto one_by_one = [&] {
    for (int i = 0; i < 100; ++i) append<<<1, 1, 0, stream>>>(value, 0);
  };
  const cudaGraphExec_t executable = instance_of(captured(stream, one_by_one));
  run(executable, stream);
  const double as_graph = microseconds_for([&] { OK(cudaGraphLaunch(executable, stream)); });
  OK(cudaStreamSynchronize(stream));
  EXPECT(5 * as_graph < microseconds_for(one_by_one));
  OK(cudaStreamSynchronize(stream));
}
