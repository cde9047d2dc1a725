// The calls that concern whole graphs and executables, and the edges between nodes.
#include <algorithm>
#include <cstdio>

#include "platform/guest/cuda/operations.h"

using namespace gpuvp::guest;

namespace {

/// CUDA's way with lists: without `list` it gives the count, and else it fills `*count` places.
void give_list(const std::vector<Node*>& nodes, cudaGraphNode_t* list, size_t* count) {
  require(count != nullptr);
  if (list == nullptr) {
    *count = nodes.size();
    return;
  }
  for (size_t i = 0; i < *count; ++i) list[i] = i < nodes.size() ? handle_of(nodes[i]) : nullptr;
  *count = std::min(*count, nodes.size());
}

#if CUDART_VERSION >= 13000
void give_ordinary_edges(cudaGraphEdgeData* data, size_t count) {
  if (data != nullptr) std::fill_n(data, count, cudaGraphEdgeData{});
}
#endif

std::vector<Node*> nodes_in(Call& call, cudaGraph_t graph, bool only_roots) {
  std::vector<Node*> nodes;
  for (const auto& node : call.runtime.graphs.handles.graph(graph).nodes()) {
    if (!only_roots || node->dependencies.empty()) nodes.push_back(node.get());
  }
  return nodes;
}

void change_edges(Call& call, cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count,
                  bool adds) {
  const GraphHandles& handles = call.runtime.graphs.handles;
  const Graph& graph = handles.graph(handle);
  require(adds || !graph.has_memory_nodes(), cudaErrorNotSupported);
  const std::vector<Node*> starts = handles.nodes(graph, from, count), ends = handles.nodes(graph, to, count);
  for (size_t i = 0; i < count; ++i) {
    require(starts[i] != ends[i] && Graph::is_edge(*starts[i], *ends[i]) != adds);
    adds ? Graph::connect(*starts[i], *ends[i]) : Graph::disconnect(*starts[i], *ends[i]);
  }
}

void print_nodes(Call& call, std::FILE* file, const Graph& graph) {
  constexpr const char* kinds[] = {"KERNEL", "MEMCPY",     "MEMSET",       "HOST",      "GRAPH",
                                   "EMPTY",  "EVENT_WAIT", "EVENT_RECORD", "MEM_ALLOC", "MEM_FREE"};
  for (const auto& node : graph.nodes()) {
    const auto* kernel = std::get_if<KernelWork>(&node->work);
    const char* name =
        kernel != nullptr ? call.runtime.modules.kernel(kernel->function).name : kinds[node->work.index()];
    std::fprintf(file, "node_%lu [label=\"%s\"];\n", node->id, name);
    for (const Node* before : node->dependencies) std::fprintf(file, "node_%lu -> node_%lu;\n", before->id, node->id);
    if (const auto* child = std::get_if<ChildWork>(&node->work)) {
      std::fprintf(file, "subgraph cluster_%lu {\n", node->id);
      print_nodes(call, file, *child->graph);
      std::fputs("}\n", file);
    }
  }
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api(__func__, [&](Call& call) {
    require(graph != nullptr && flags == 0);
    *graph = call.runtime.graphs.hand_out(std::make_shared<Graph>(call.runtime.graphs.handles));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api(__func__, [&](Call& call) {
    Graphs& graphs = call.runtime.graphs;
    graphs.handles.graph(graph);
    require(graphs.owned.erase(graph) == 1, cudaErrorIllegalState);
    graphs.memory.release_orphans();
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  return api(__func__, [&](Call& call) {
    require(clone != nullptr);
    *clone = call.runtime.graphs.hand_out(child_work(call.runtime.graphs.handles.graph(original)).graph);
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t original, cudaGraph_t clone) {
  return api(__func__, [&](Call& call) {
    const std::vector<Node*> nodes = call.runtime.graphs.handles.graph(clone).all_nodes();
    const auto found = std::ranges::find(nodes, call.runtime.graphs.handles.node(original).id, &Node::original);
    require(found != nodes.end());
    result(twin) = handle_of(*found);
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return api(__func__, [&](Call& call) {
    Node& node = call.runtime.graphs.handles.node(handle);
    require(!node.graph.has_memory_nodes(), cudaErrorNotSupported);
    node.graph.remove(node);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api(__func__, [&](Call& call) { result(type) = type_of(call.runtime.graphs.handles.node(node).work); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api(__func__, [&](Call& call) { give_list(nodes_in(call, graph, false), nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api(__func__, [&](Call& call) { give_list(nodes_in(call, graph, true), nodes, count); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              GPUVP_WITH_EDGE_DATA(cudaGraphEdgeData* data, ) size_t* count) {
  return api(__func__, [&](Call& call) {
    require((from == nullptr) == (to == nullptr));
    std::vector<Node*> starts, ends;
    for (Node* node : nodes_in(call, graph, false)) {
      starts.insert(starts.end(), node->dependencies.begin(), node->dependencies.end());
      ends.resize(starts.size(), node);
    }
    size_t room = result(count);
    give_list(starts, from, &room);
    give_list(ends, to, count);
    GPUVP_WITH_EDGE_DATA(give_ordinary_edges(data, *count));
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         GPUVP_WITH_EDGE_DATA(cudaGraphEdgeData* data, ) size_t* count) {
  return api(__func__, [&](Call& call) {
    give_list(call.runtime.graphs.handles.node(node).dependencies, nodes, count);
    GPUVP_WITH_EDGE_DATA(give_ordinary_edges(data, *count));
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           GPUVP_WITH_EDGE_DATA(cudaGraphEdgeData* data, ) size_t* count) {
  return api(__func__, [&](Call& call) {
    give_list(call.runtime.graphs.handles.node(node).dependents, nodes, count);
    GPUVP_WITH_EDGE_DATA(give_ordinary_edges(data, *count));
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     GPUVP_WITH_EDGE_DATA(const cudaGraphEdgeData* data, ) size_t count) {
  return api(__func__, [&](Call& call) {
    GPUVP_WITH_EDGE_DATA(accept_edge_data(call, data, count));
    change_edges(call, graph, from, to, count, true);
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        GPUVP_WITH_EDGE_DATA(const cudaGraphEdgeData* /*data*/, ) size_t count) {
  return api(__func__, [&](Call& call) { change_edges(call, graph, from, to, count, false); });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t handle, const char* path, unsigned /*flags*/) {
  return api(__func__, [&](Call& call) {
    const Graph& graph = call.runtime.graphs.handles.graph(handle);
    require(path != nullptr);
    std::FILE* file = std::fopen(path, "w");
    require(file != nullptr, cudaErrorOperatingSystem);
    std::fputs("digraph dot {\n", file);
    print_nodes(call, file, graph);
    std::fputs("}\n", file);
    require(std::fclose(file) == 0, cudaErrorOperatingSystem);
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return api(__func__, [&](Call& call) {
    require(executable != nullptr && (flags & cudaGraphInstantiateFlagUpload) == 0);  // that needs a stream
    *executable = instantiate(call, graph, flags);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return api(__func__, [&](Call& call) {
    result(flags) =
        call.runtime.graphs.executable(executable)->flags() & ~std::uint64_t{cudaGraphInstantiateFlagUpload};
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* outcome) {
  return api(__func__, [&](Call& call) {
    result(outcome) = {cudaGraphExecUpdateError};
    Graphs& graphs = call.runtime.graphs;
    *outcome = update(graphs.executable(executable)->graph(), graphs.handles.graph(graph));
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api(__func__, [&](Call& call) {
    require(call.runtime.graphs.executables.erase(executable) == 1);
    call.runtime.graphs.memory.release_orphans();
  });
}
