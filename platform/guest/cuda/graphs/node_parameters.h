#pragma once

#include <functional>

#include "platform/guest/cuda/runtime.h"

/// Turns each form in which CUDA takes a node's parameters into Work. A form has up to three calls: to add a node, to
/// change it in its graph, and to change it in an executable.
namespace gpuvp::guest {

/// Checks the parameters, for a node in that context.
using MakeWork = std::function<Work(Call&, Context&)>;

MakeWork kernel_node(const cudaKernelNodeParams* parameters);
MakeWork copy_node(const cudaMemcpy3DParms* parameters);
MakeWork copy_node(void* to, const void* from, size_t size, cudaMemcpyKind kind);
MakeWork to_symbol_node(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind);
MakeWork from_symbol_node(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind);
MakeWork fill_node(const cudaMemsetParams* parameters);
MakeWork host_node(const cudaHostNodeParams* parameters);
MakeWork child_node(cudaGraph_t graph);
MakeWork empty_node();
MakeWork record_node(cudaEvent_t event);
MakeWork wait_node(cudaEvent_t event);
/// Writes the allocation's address to `*pointer`.
MakeWork allocation_node(const cudaMemPoolProps& pool, size_t size, void** pointer);
MakeWork free_node(cudaGraph_t graph, void* pointer);
#if CUDART_VERSION >= 12020
MakeWork any_node(cudaGraph_t graph, cudaGraphNodeParams* parameters);
#endif

cudaError_t add_to_graph(const char* name, cudaGraphNode_t* node, cudaGraph_t graph,
                         const cudaGraphNode_t* dependencies, size_t count, const MakeWork& make);
cudaError_t set_in_graph(const char* name, cudaGraphNode_t node, const MakeWork& make);
cudaError_t set_in_executable(const char* name, cudaGraphExec_t executable, cudaGraphNode_t node, const MakeWork& make);

}  // namespace gpuvp::guest
