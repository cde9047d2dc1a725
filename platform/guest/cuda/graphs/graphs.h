#pragma once

#include <map>
#include <memory>
#include <vector>

#include "platform/guest/cuda/graphs/capture.h"
#include "platform/guest/cuda/graphs/executable.h"
#include "platform/guest/cuda/graphs/graph.h"
#include "platform/guest/cuda/graphs/graph_memory.h"

// From CUDA 13 on, the calls that concern edges have a parameter for the edges' data.
#if CUDART_VERSION >= 13000
#define GPUVP_WITH_EDGE_DATA(...) __VA_ARGS__
#else
#define GPUVP_WITH_EDGE_DATA(...)
#endif

namespace gpuvp::guest {

/// A process's graphs, and all that comes of them.
struct Graphs {
  GraphMemory memory;
  GraphHandles handles;
  std::map<cudaGraph_t, std::shared_ptr<Graph>> owned;  ///< by the program; others belong to a node or a capture
  std::map<cudaGraphExec_t, std::shared_ptr<Executable>> executables;
  std::vector<std::shared_ptr<Capture>> captures;  ///< that have begun and not ended
  unsigned long long captures_begun = 0;

  cudaGraph_t hand_out(const std::shared_ptr<Graph>& graph);
  std::shared_ptr<Executable> executable(cudaGraphExec_t handle) const;
  /// For a context that has been closed: whatever has work for it goes too.
  void forget(const Context& context);
};

/// The node's context is `context`, unless the work can be done only in another.
Node& add_node(Graph& graph, Context& context, Work work, std::span<Node* const> dependencies);
/// For a child graph's node, which gets a clone.
ChildWork child_work(const Graph& graph);
FreeWork free_work(Call& call, const Graph& graph, const void* pointer);
cudaGraphExec_t instantiate(Call& call, cudaGraph_t graph, unsigned long long flags);

#if CUDART_VERSION >= 13000
/// Takes those that make an edge programmatic for ordinary ones, which promise more.
void accept_edge_data(Call& call, const cudaGraphEdgeData* data, std::size_t count);
#endif

}  // namespace gpuvp::guest
