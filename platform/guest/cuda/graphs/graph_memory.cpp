#include "platform/guest/cuda/graphs/graph_memory.h"

#include <algorithm>

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

/// Null unless the step allocates or frees.
GraphAllocation* memory_of(const Schedule::Step& step) {
  if (const auto* work = std::get_if<AllocationWork>(&step.node->work)) return work->allocation.get();
  if (const auto* work = std::get_if<FreeWork>(&step.node->work)) return work->allocation.get();
  return nullptr;
}

bool allocates(const Schedule::Step& step) { return std::holds_alternative<AllocationWork>(step.node->work); }

}  // namespace

std::shared_ptr<GraphAllocation> GraphMemory::reserve(Call& call, Context& context, std::uint64_t size) {
  require(size > 0);
  require(size <= context.properties()->memory, cudaErrorMemoryAllocation);
  const std::uint64_t address = reserve_on_device(call, context, Allocation::Kind::graph, size);
  return by_address_[address] = std::make_shared<GraphAllocation>(GraphAllocation{context, address, size});
}

std::shared_ptr<GraphAllocation> GraphMemory::find(std::uint64_t address) const {
  const auto found = by_address_.find(address);
  return found != by_address_.end() ? found->second : nullptr;
}

void GraphMemory::prepare_launch(Call& call, const Schedule& schedule, bool frees_first) {
  std::vector<GraphAllocation*> needed;
  for (const Schedule::Step& step : schedule.steps) {
    GraphAllocation* allocation = memory_of(step);
    if (allocation == nullptr) continue;
    if (allocates(step)) {
      require(frees_first || !allocation->is_allocated);
      needed.push_back(allocation);
    } else {
      require(allocation->is_allocated || std::ranges::count(needed, allocation) > 0);
    }
  }
  try {
    for (const GraphAllocation* allocation : needed) map(*allocation);
  } catch (const CudaError& error) {
    if (error.code != cudaErrorMemoryAllocation) throw;
    // Graphs take turns in the same memory.
    for (const Schedule::Lane& lane : schedule.lanes) trim(call, *lane.context);
    for (const GraphAllocation* allocation : needed) map(*allocation);
  }
}

void GraphMemory::note_launch(const Schedule& schedule, const Mark& end) {
  for (const Schedule::Step& step : schedule.steps) {
    if (GraphAllocation* allocation = memory_of(step)) {
      allocation->is_allocated = allocates(step);
      allocation->last_use = end;
    }
  }
}

void GraphMemory::free(std::uint64_t address, const std::optional<Mark>& after) {
  GraphAllocation& allocation = result(find(address).get());
  require(allocation.is_allocated);
  allocation.is_allocated = false;
  if (after) allocation.last_use = after;
  release_orphans();
}

void GraphMemory::trim(Call& call, const Context& context) {
  std::vector<Mark> last_uses;
  for (const auto& [address, allocation] : by_address_) {
    if (&allocation->context == &context && !allocation->is_allocated && allocation->last_use) {
      last_uses.push_back(*allocation->last_use);
    }
  }
  for (const Mark& mark : last_uses) call.wait(mark);
  allocations_.release_due();
  for (const auto& [address, allocation] : by_address_) {
    const bool is_in_use = allocation->is_allocated || (allocation->last_use && !allocation->last_use->reached());
    if (&allocation->context != &context || is_in_use) continue;
    if (allocations_.unmap(address)) account(context).mapped -= allocation->size;
  }
}

void GraphMemory::release_orphans() {
  std::erase_if(by_address_, [&](const auto& entry) {
    const GraphAllocation& allocation = *entry.second;
    if (entry.second.use_count() > 1 || allocation.is_allocated) return false;
    if (allocations_.find(allocation.address)->device_address != 0)
      account(allocation.context).mapped -= allocation.size;
    allocation.last_use ? allocations_.release_after(allocation.address, *allocation.last_use)
                        : allocations_.release(allocation.address);
    return true;
  });
}

void GraphMemory::forget(const Context& context) {
  std::erase_if(by_address_, [&](const auto& entry) { return &entry.second->context == &context; });
  accounts_.erase(context.device());
}

void GraphMemory::map(const GraphAllocation& allocation) {
  if (!allocations_.map(allocation.address)) return;
  Account& its = account(allocation.context);
  its.mapped += allocation.size;
  its.most_mapped = std::max(its.most_mapped, its.mapped);
}

}  // namespace gpuvp::guest

using namespace gpuvp::guest;

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return api(__func__, [&](Call& call) { call.runtime.graphs.memory.trim(call, call.device(device)); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return api(__func__, [&](Call& call) {
    require(attribute <= cudaGraphMemAttrReservedMemHigh);
    const GraphMemory::Account& account = call.runtime.graphs.memory.account(call.device(device));
    const bool is_peak = attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
    result(static_cast<std::uint64_t*>(value)) = is_peak ? account.most_mapped : account.mapped;
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return api(__func__, [&](Call& call) {
    require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh);
    require(value != nullptr && *static_cast<std::uint64_t*>(value) == 0);
    GraphMemory::Account& account = call.runtime.graphs.memory.account(call.device(device));
    account.most_mapped = account.mapped;
  });
}
