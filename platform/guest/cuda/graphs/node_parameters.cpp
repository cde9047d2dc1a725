#include "platform/guest/cuda/graphs/node_parameters.h"

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

/// New work for a node, which keeps its kind and its attributes.
Work replacement_for(Call& call, Node& node, const MakeWork& make) {
  require(!allocates_or_frees(node.work), cudaErrorNotSupported);
  Work work = make(call, *node.context);
  require(work.index() == node.work.index());
  if (auto* kernel = std::get_if<KernelWork>(&work);
      kernel != nullptr && node.as<KernelWork>().command.cooperative != 0) {
    make_cooperative(call, *node.context, *kernel);
  }
  return work;
}

bool is_one_row(const Work& work) {
  const auto* copy = std::get_if<CopyWork>(&work);
  return copy == nullptr || (copy->parameters.extent.height == 1 && copy->parameters.extent.depth == 1);
}

}  // namespace

MakeWork kernel_node(const cudaKernelNodeParams* parameters) {
  return [=](Call& call, Context& context) {
    const auto& [function, grid, block, dynamic_shared, arguments, extra] = given(parameters);
    require(function != nullptr, cudaErrorInvalidDeviceFunction);
    if (extra != nullptr) refuse(call, "a kernel node with its arguments in `extra`");
    return kernel_work(call, context, {function, grid, block, arguments, dynamic_shared});
  };
}

MakeWork copy_node(const cudaMemcpy3DParms* parameters) {
  return [=](Call& call, Context& context) {
    CopyWork work = copy_work(call, context, given(parameters));
    require(!work.transfers.empty());
    return work;
  };
}

MakeWork copy_node(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return [=](Call& call, Context& context) {
    require(size > 0);
    return copy_work(call, context, copy_parameters({to}, {from}, {size}, kind));
  };
}

MakeWork to_symbol_node(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  return [=](Call& call, Context& context) {
    return copy_node(symbol_as_target(call, symbol, offset, size, kind), from, size, kind)(call, context);
  };
}

MakeWork from_symbol_node(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  return [=](Call& call, Context& context) {
    return copy_node(to, symbol_as_source(call, symbol, offset, size, kind), size, kind)(call, context);
  };
}

MakeWork fill_node(const cudaMemsetParams* parameters) {
  return [=](Call& call, Context& context) { return fill_work(call, context, given(parameters)); };
}

MakeWork host_node(const cudaHostNodeParams* parameters) {
  return [=](Call& /*call*/, Context& /*context*/) {
    require(given(parameters).fn != nullptr);
    return HostWork{*parameters};
  };
}

MakeWork child_node(cudaGraph_t graph) {
  return [=](Call& call, Context& /*context*/) { return child_work(call.runtime.graphs.handles.graph(graph)); };
}

MakeWork empty_node() {
  return [](Call& /*call*/, Context& /*context*/) { return NoWork{}; };
}

MakeWork record_node(cudaEvent_t event) {
  return [=](Call& call, Context& /*context*/) { return RecordWork{call.event(event)}; };
}

MakeWork wait_node(cudaEvent_t event) {
  return [=](Call& call, Context& /*context*/) { return WaitWork{call.event(event)}; };
}

MakeWork allocation_node(const cudaMemPoolProps& pool, size_t size, void** pointer) {
  return [=](Call& call, Context& /*context*/) {
    require(pool.allocType == cudaMemAllocationTypePinned && pool.handleTypes == cudaMemHandleTypeNone);
    AllocationWork work{
        call.runtime.graphs.memory.reserve(call, call.context(device_at(call, pool.location).device()), size)};
    *pointer = pointer_to(work.allocation->address);
    return work;
  };
}

MakeWork free_node(cudaGraph_t graph, void* pointer) {
  return [=](Call& call, Context& /*context*/) {
    return free_work(call, call.runtime.graphs.handles.graph(graph), pointer);
  };
}

#if CUDART_VERSION >= 12020
MakeWork any_node(cudaGraph_t graph, cudaGraphNodeParams* parameters) {
  return [=](Call& call, Context& context) -> Work {
    cudaGraphNodeParams& any = result(parameters);
    switch (any.type) {
      case cudaGraphNodeTypeKernel: {
        const auto& [function, grid, block, dynamic_shared, arguments, extra] = any.kernel;
        const cudaKernelNodeParams kernel{function, grid, block, dynamic_shared, arguments, extra};
        return kernel_node(&kernel)(call, context);
      }
      case cudaGraphNodeTypeMemcpy:
        return copy_node(&any.memcpy.copyParams)(call, context);
      case cudaGraphNodeTypeMemset: {
        const auto& [to, pitch, value, element_size, width, height] = any.memset;
        return fill_work(call, context, {to, pitch, value, element_size, width, height});
      }
      case cudaGraphNodeTypeHost: {
        const cudaHostNodeParams host{any.host.fn, any.host.userData};
        return host_node(&host)(call, context);
      }
      case cudaGraphNodeTypeGraph:
#if CUDART_VERSION >= 12090
        if (any.graph.ownership != cudaGraphChildGraphOwnershipClone) refuse(call, "moving a graph into a node");
#endif
        return child_node(any.graph.graph)(call, context);
      case cudaGraphNodeTypeEmpty:
        return NoWork{};
      case cudaGraphNodeTypeWaitEvent:
        return WaitWork{call.event(any.eventWait.event)};
      case cudaGraphNodeTypeEventRecord:
        return RecordWork{call.event(any.eventRecord.event)};
      case cudaGraphNodeTypeMemAlloc:
        return allocation_node(any.alloc.poolProps, any.alloc.bytesize, &any.alloc.dptr)(call, context);
      case cudaGraphNodeTypeMemFree:
        return free_node(graph, any.free.dptr)(call, context);
      default:
        require(any.type < cudaGraphNodeTypeCount);
        refuse(call, "a graph node for a condition or an external semaphore");
    }
  };
}
#endif

cudaError_t add_to_graph(const char* name, cudaGraphNode_t* node, cudaGraph_t graph,
                         const cudaGraphNode_t* dependencies, size_t count, const MakeWork& make) {
  return api(name, [&](Call& call) {
    require(node != nullptr);
    const GraphHandles& handles = call.runtime.graphs.handles;
    Context& context = call.context();
    Work work = make(call, context);
    Graph& target = handles.graph(graph);
    require(!allocates_or_frees(work) || !target.is_child, cudaErrorNotSupported);
    *node = handle_of(&add_node(target, context, std::move(work), handles.nodes(target, dependencies, count)));
  });
}

cudaError_t set_in_graph(const char* name, cudaGraphNode_t node, const MakeWork& make) {
  return api(name, [&](Call& call) {
    Node& target = call.runtime.graphs.handles.node(node);
    target.work = replacement_for(call, target, make);
  });
}

cudaError_t set_in_executable(const char* name, cudaGraphExec_t executable, cudaGraphNode_t node,
                              const MakeWork& make) {
  return api(name, [&](Call& call) {
    Node& twin = call.runtime.graphs.executable(executable)->twin_of(call.runtime.graphs.handles.node(node));
    Work work = replacement_for(call, twin, make);
    if (const auto* child = std::get_if<ChildWork>(&work)) {
      return require(update(*twin.as<ChildWork>().graph, *child->graph).result == cudaGraphExecUpdateSuccess);
    }
    require(is_one_row(twin.work) && is_one_row(work));
    require(obstacle_to_update(twin, *twin.context, work) == cudaGraphExecUpdateSuccess);
    twin.work = std::move(work);
  });
}

}  // namespace gpuvp::guest
