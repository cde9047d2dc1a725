// The calls that ask about one node, and those for its attributes.
#include "platform/guest/cuda/operations.h"

using namespace gpuvp::guest;

namespace {

/// `body` takes the Call and the node.
template <class Body>
cudaError_t with_node(const char* name, cudaGraphNode_t handle, Body body) {
  return api(name, [&](Call& call) { body(call, call.runtime.graphs.handles.node(handle)); });
}

/// In an executable, where only these kinds can be switched off.
bool& is_enabled(Call& call, cudaGraphExec_t executable, const Node& node) {
  require(type_of(node.work) <= cudaGraphNodeTypeMemset);
  return call.runtime.graphs.executable(executable)->twin_of(node).enabled;
}

void set_cooperative(Call& call, Node& node, bool cooperative) {
  auto& kernel = node.as<KernelWork>();
  if (cooperative) return make_cooperative(call, *node.context, kernel);
  kernel.command.cooperative = 0;
}

cudaEvent_t event_handle(const std::shared_ptr<Event>& event) { return reinterpret_cast<cudaEvent_t>(event.get()); }

}  // namespace

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* parameters) {
  return with_node(__func__, handle, [&](Call& call, Node& node) {
    auto& [function, command, arguments] = node.as<KernelWork>();
    Modules& modules = call.runtime.modules;
    node.argument_pointers.clear();
    for (const auto [offset, size] : modules.load(*node.context, modules.kernel(function)).parameters) {
      node.argument_pointers.push_back(&arguments[offset]);
    }
    result(parameters) = {const_cast<void*>(modules.kernel(function).host_function),
                          {command.grid.x, command.grid.y, command.grid.z},
                          {command.block.x, command.block.y, command.block.z},
                          static_cast<unsigned>(command.dynamic_shared),
                          node.argument_pointers.data()};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t handle, cudaMemcpy3DParms* parameters) {
  return with_node(__func__, handle,
                   [&](Call& /*call*/, Node& node) { result(parameters) = node.as<CopyWork>().parameters; });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t handle, cudaMemsetParams* parameters) {
  return with_node(__func__, handle,
                   [&](Call& /*call*/, Node& node) { result(parameters) = node.as<FillWork>().parameters; });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t handle, cudaHostNodeParams* parameters) {
  return with_node(__func__, handle,
                   [&](Call& /*call*/, Node& node) { result(parameters) = node.as<HostWork>().parameters; });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t handle, cudaGraph_t* graph) {
  return with_node(__func__, handle,
                   [&](Call& /*call*/, Node& node) { result(graph) = handle_of(node.as<ChildWork>().graph.get()); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t handle, cudaEvent_t* event) {
  return with_node(__func__, handle,
                   [&](Call& /*call*/, Node& node) { result(event) = event_handle(node.as<RecordWork>().event); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t handle, cudaEvent_t* event) {
  return with_node(__func__, handle,
                   [&](Call& /*call*/, Node& node) { result(event) = event_handle(node.as<WaitWork>().event); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t handle, cudaMemAllocNodeParams* parameters) {
  return with_node(__func__, handle, [&](Call& /*call*/, Node& node) {
    const GraphAllocation& allocation = *node.as<AllocationWork>().allocation;
    result(parameters) = {.poolProps = {.allocType = cudaMemAllocationTypePinned,
                                        .location = {cudaMemLocationTypeDevice, allocation.context.device()}},
                          .bytesize = allocation.size,
                          .dptr = pointer_to(allocation.address)};
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t handle, void* pointer) {
  return with_node(__func__, handle, [&](Call& /*call*/, Node& node) {
    result(static_cast<void**>(pointer)) = pointer_to(node.as<FreeWork>().allocation->address);
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t handle, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue* value) {
  return with_node(__func__, handle, [&](Call& call, Node& node) {
    node.as<KernelWork>();
    const bool cooperative = asks_for_cooperation(call, {.id = id, .val = given(value)});
    if (id == cudaLaunchAttributeCooperative) set_cooperative(call, node, cooperative);
  });
}

/// The other attributes change nothing here, and keep their defaults.
cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t handle, cudaLaunchAttributeID id,
                                            cudaLaunchAttributeValue* value) {
  return with_node(__func__, handle, [&](Call& /*call*/, Node& node) {
    const KernelWork& kernel = node.as<KernelWork>();
    result(value) = {};
    if (id == cudaLaunchAttributeCooperative) value->cooperative = static_cast<int>(kernel.command.cooperative);
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return with_node(__func__, to, [&](Call& call, Node& node) {
    set_cooperative(call, node, call.runtime.graphs.handles.node(from).as<KernelWork>().command.cooperative != 0);
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t handle, unsigned enabled) {
  return with_node(__func__, handle,
                   [&](Call& call, Node& node) { is_enabled(call, executable, node) = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t handle, unsigned* enabled) {
  return with_node(__func__, handle,
                   [&](Call& call, Node& node) { result(enabled) = is_enabled(call, executable, node) ? 1 : 0; });
}
