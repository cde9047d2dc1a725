#include "platform/guest/cuda/graphs/graphs.h"

#include <algorithm>

#include "platform/guest/cuda/runtime.h"

namespace gpuvp::guest {
namespace {

bool uses(const Graph& graph, const Context& context) {
  return std::ranges::any_of(graph.all_nodes(), [&](const Node* node) {
    const auto* free = std::get_if<FreeWork>(&node->work);
    return node->context == &context || (free != nullptr && &free->allocation->context == &context);
  });
}

}  // namespace

cudaGraph_t Graphs::hand_out(const std::shared_ptr<Graph>& graph) {
  owned[handle_of(graph.get())] = graph;
  return handle_of(graph.get());
}

std::shared_ptr<Executable> Graphs::executable(cudaGraphExec_t handle) const {
  const auto found = executables.find(handle);
  require(found != executables.end());
  return found->second;
}

void Graphs::forget(const Context& context) {
  std::erase_if(captures, [&](const std::shared_ptr<Capture>& capture) {
    if (!capture->has_a_stream_in(context)) return false;
    capture->release_streams();
    return true;
  });
  // The program may still destroy them, as NVIDIA's runtime lets it.
  for (auto& [handle, graph] : owned) {
    if (!uses(*graph, context)) continue;
    while (!graph->nodes().empty()) graph->remove(*graph->nodes().back());
  }
  std::erase_if(executables, [&](const auto& entry) { return uses(entry.second->graph(), context); });
  memory.forget(context);
}

Node& add_node(Graph& graph, Context& context, Work work, std::span<Node* const> dependencies) {
  Context* place = &context;
  if (const auto* record = std::get_if<RecordWork>(&work)) place = &record->event->context;
  if (const auto* allocation = std::get_if<AllocationWork>(&work)) place = &allocation->allocation->context;
  return graph.add(*place, std::move(work), dependencies);
}

ChildWork child_work(const Graph& graph) {
  require(!graph.has_memory_nodes(), cudaErrorNotSupported);
  return {graph.clone()};
}

FreeWork free_work(Call& call, const Graph& graph, const void* pointer) {
  FreeWork work{call.runtime.graphs.memory.find(address_of(pointer))};
  require(work.allocation != nullptr);
  for (const auto& node : graph.nodes()) {
    const auto* other = std::get_if<FreeWork>(&node->work);
    require(other == nullptr || other->allocation != work.allocation);
  }
  return work;
}

cudaGraphExec_t instantiate(Call& call, cudaGraph_t graph, unsigned long long flags) {
  require(flags < 2 * cudaGraphInstantiateFlagUseNodePriority);
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) refuse(call, "launching a graph from a kernel");
  call.context();
  Graphs& graphs = call.runtime.graphs;
  const auto executable = std::make_shared<Executable>(graphs.handles.graph(graph), flags);
  auto* const handle = reinterpret_cast<cudaGraphExec_t>(executable.get());
  graphs.executables[handle] = executable;
  return handle;
}

#if CUDART_VERSION >= 13000
void accept_edge_data(Call& call, const cudaGraphEdgeData* data, std::size_t count) {
  for (const cudaGraphEdgeData& edge : std::span(data, data != nullptr ? count : 0)) {
    if (edge.type != 0 || edge.from_port != 0 || edge.to_port != 0) ignore(call, "the data of a graph's edge");
  }
}
#endif

}  // namespace gpuvp::guest
