#include <algorithm>
#include <initializer_list>

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

using Kind = Allocation::Kind;

constexpr std::size_t pitch_alignment = 512;

/// The driver serves small allocations from memory that it has mapped already.
void spend_on_allocation(Call& call, const Context& context, std::size_t size) {
  if (Bytes{size} > 1_MiB) call.spend(context, mapping_cost);
}

void* allocate_on_host(Call& call, Kind kind, std::size_t size, unsigned flags) {
  Context& context = call.context();
  forbid_beside_capture(call);
  if (size == 0) return nullptr;
  spend_on_allocation(call, context, size);
  return pointer_to(call.runtime.allocations.allocate_on_host(context, kind, size, flags));
}

/// Memory that is still to be freed in stream order counts as free.
void map_when_there_is_room(Call& call, std::uint64_t address) {
  const std::vector<Mark> frees_to_come = call.runtime.allocations.release_due();
  try {
    call.runtime.allocations.map(address);
  } catch (const CudaError& error) {
    if (error.code != cudaErrorMemoryAllocation || frees_to_come.empty()) throw;
    call.wait(frees_to_come.front());
    map_when_there_is_room(call, address);
  }
}

std::uint64_t map_new(Call& call, Context& context, std::size_t size) {
  const std::uint64_t address = reserve_on_device(call, context, Kind::device, size);
  try {
    map_when_there_is_room(call, address);
  } catch (const CudaError&) {
    call.runtime.allocations.release(address);
    throw;
  }
  return address;
}

void* allocate_on_device(Call& call, std::size_t size) {
  Context& context = call.context();
  forbid_beside_capture(call);
  if (size == 0) return nullptr;
  spend_on_allocation(call, context, size);
  return pointer_to(map_new(call, context, size));
}

Allocation starting_at(Call& call, const void* pointer, std::initializer_list<Kind> kinds,
                       cudaError_t otherwise = cudaErrorInvalidValue) {
  const Allocation* allocation = call.runtime.allocations.find(address_of(pointer));
  require(allocation != nullptr && std::ranges::count(kinds, allocation->kind) > 0, otherwise);
  require(allocation->address == address_of(pointer));
  return *allocation;
}

/// Waits for all work that could use the memory.
void release(Call& call, const Allocation& allocation) {
  forbid_beside_capture(call);
  if (allocation.kind == Kind::graph) return call.runtime.graphs.memory.free(allocation.address, {});
  for (auto& [device, context] : call.runtime.contexts) {
    const bool could_use_it = &context == allocation.context || !allocation.is_on_device() ||
                              allocation.used_by_another_gpu ||
                              call.runtime.peer_access.contains({device, allocation.context->device()});
    if (could_use_it) call.synchronize(context);
  }
  spend_on_allocation(call, *allocation.context, allocation.size);
  call.runtime.allocations.release(allocation.address);
}

Allocation& host_allocation(Call& call, const void* pointer) {
  call.context();
  Allocation* allocation = call.runtime.allocations.find(address_of(pointer));
  require(allocation != nullptr && !allocation->is_on_device());
  return *allocation;
}

}  // namespace

std::uint64_t reserve_on_device(Call& call, Context& context, Kind kind, std::size_t size) {
  Allocations& allocations = call.runtime.allocations;
  const std::uint64_t address = allocations.reserve(context, kind, size);
  for (const Mark& mark : allocations.obstacles_to({address, size})) call.wait(mark);
  allocations.release_due();
  return address;
}

void* allocate_in_stream_order(Call& call, const StreamPointer& stream, const std::shared_ptr<MemoryPool>& pool,
                               std::size_t size) {
  const bool goes_into_a_graph = is_captured(call, stream);
  if (size == 0) return nullptr;
  Context& context = call.context(pool->device);
  if (goes_into_a_graph) {
    const AllocationWork work{call.runtime.graphs.memory.reserve(call, context, size)};
    capture(call, *stream, work);
    return pointer_to(work.allocation->address);
  }
  forbid_beside_capture(call);
  if (size > pool->reserved - pool->used) spend_on_allocation(call, context, size);
  const std::uint64_t address = map_new(call, context, size);
  Allocation& allocation = *call.runtime.allocations.find(address);
  allocation.pool = pool;
  allocation.used_by_another_gpu = pool->peer_access.size() > 1;
  pool->take(size);
  return pointer_to(address);
}

void free_in_stream_order(Call& call, const StreamPointer& stream, void* pointer) {
  if (pointer == nullptr) return;
  if (is_captured(call, stream))
    return capture(call, *stream, free_work(call, *stream->capturing.capture->graph, pointer));
  forbid_beside_capture(call);
  const Allocation allocation = starting_at(call, pointer, {Kind::device, Kind::graph});
  call.prepare_to_queue(stream);
  const Mark mark = send(stream, abi::Record{});
  if (allocation.kind == Kind::graph) return call.runtime.graphs.memory.free(allocation.address, mark);
  call.runtime.allocations.release_after(allocation.address, mark);
}

}  // namespace gpuvp::guest

using namespace gpuvp;
using namespace gpuvp::guest;

cudaError_t cudaMalloc(void** pointer, size_t size) {
  return api(__func__, [&](Call& call) {
    result(pointer) = nullptr;
    *pointer = allocate_on_device(call, size);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return api(__func__, [&](Call& call) {
    result(pointer) = nullptr;
    result(pitch) = round_up(width, pitch_alignment);
    size_t size = 0;
    require(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &size), cudaErrorMemoryAllocation);
    *pointer = allocate_on_device(call, size);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  size_t rows = 0;
  if (memory == nullptr || __builtin_mul_overflow(extent.height, extent.depth, &rows))
    return remember(cudaErrorInvalidValue);
  *memory = {.xsize = extent.width, .ysize = extent.height};
  return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, rows);
}

cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return api(__func__, [&](Call& call) {
    require(pointer != nullptr && (flags == cudaMemAttachGlobal || flags == cudaMemAttachHost));
    *pointer = allocate_on_host(call, Kind::managed, size, flags);
  });
}

cudaError_t cudaFree(void* pointer) {
  return api(__func__, [&](Call& call) {
    call.context();  // programs free a null pointer to have the context made
    if (pointer != nullptr) release(call, starting_at(call, pointer, {Kind::device, Kind::graph, Kind::managed}));
  });
}

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return api(__func__, [&](Call& call) {
    require(pointer != nullptr && flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    *pointer = allocate_on_host(call, Kind::pinned, size, flags);
    if (size != 0 && (flags & cudaHostAllocMapped) != 0) {
      call.runtime.allocations.show_to_device(host_allocation(call, *pointer), address_of(*pointer));
    }
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, cudaHostAllocDefault); }

cudaError_t cudaFreeHost(void* pointer) {
  return api(__func__, [&](Call& call) {
    call.context();
    if (pointer != nullptr) release(call, starting_at(call, pointer, {Kind::pinned}));
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return api(__func__, [&](Call& call) {
    require(pointer != nullptr && size > 0 && size < abi::device_window_end && flags < 2 * cudaHostRegisterReadOnly);
    Context& context = call.context();
    forbid_beside_capture(call);
    spend_on_allocation(call, context, size);
    call.runtime.allocations.register_host(context, address_of(pointer), size, flags);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api(__func__, [&](Call& call) {
    call.context();
    require(pointer != nullptr);
    release(call, starting_at(call, pointer, {Kind::registered}, cudaErrorHostMemoryNotRegistered));
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return api(__func__, [&](Call& call) {
    require(on_device != nullptr && flags == 0);
    *on_device =
        pointer_to(call.runtime.allocations.show_to_device(host_allocation(call, on_host), address_of(on_host)));
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return api(__func__, [&](Call& call) { result(flags) = host_allocation(call, pointer).flags | cudaHostAllocMapped; });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api(__func__, [&](Call& call) {
    call.context();
    void* const same = const_cast<void*>(pointer);
    result(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
    Allocation* allocation = call.runtime.allocations.find(address_of(pointer));
    if (allocation == nullptr) return;
    const int device = allocation->context->device();
    if (allocation->is_on_device()) {
      *attributes = {cudaMemoryTypeDevice, device, same, nullptr};
    } else if (allocation->kind == Kind::registered) {
      const std::uint64_t on_device = call.runtime.allocations.show_to_device(*allocation, address_of(pointer));
      *attributes = {cudaMemoryTypeHost, device, pointer_to(on_device), same};
    } else {
      *attributes = {allocation->is_managed() ? cudaMemoryTypeManaged : cudaMemoryTypeHost, device, same, same};
    }
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api(__func__, [&](Call& call) {
    abi::QueryMemory::Answer answer{};
    call.context().request(abi::QueryMemory{}, &answer);
    if (free != nullptr) *free = answer.free;
    if (total != nullptr) *total = answer.total;
  });
}
