#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

using PoolPointer = std::shared_ptr<MemoryPool>;

cudaMemPool_t handle_of(const PoolPointer& pool) { return reinterpret_cast<cudaMemPool_t>(pool.get()); }

PoolPointer add_pool(Call& call, int device, bool is_default) {
  const auto pool = std::make_shared<MemoryPool>(MemoryPool{.device = device, .is_default = is_default});
  pool->peer_access[device] = cudaMemAccessFlagsProtReadWrite;
  return call.runtime.pools[handle_of(pool)] = pool;
}

const PoolPointer& default_pool(Call& call, Context& context) {
  if (!context.default_pool) context.default_pool = add_pool(call, context.device(), true);
  return context.default_pool;
}

bool is_reuse_policy(cudaMemPoolAttr attribute) {
  return attribute >= cudaMemPoolReuseFollowEventDependencies && attribute <= cudaMemPoolReuseAllowInternalDependencies;
}

std::uint64_t& amount_in(MemoryPool& pool, cudaMemPoolAttr attribute) {
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold:
      return pool.release_threshold;
    case cudaMemPoolAttrReservedMemCurrent:
      return pool.reserved;
    case cudaMemPoolAttrReservedMemHigh:
      return pool.most_reserved;
    case cudaMemPoolAttrUsedMemCurrent:
      return pool.used;
    case cudaMemPoolAttrUsedMemHigh:
      return pool.most_used;
    default:
      throw CudaError{cudaErrorInvalidValue};
  }
}

}  // namespace

Context& device_at(Call& call, const cudaMemLocation& location) {
  require(location.type != cudaMemLocationTypeInvalid);
  if (location.type != cudaMemLocationTypeDevice) refuse(call, "a pool of host memory");
  require(location.id >= 0 && location.id < call.runtime.driver.gpu_count());
  return call.device(location.id);
}

PoolPointer find_pool(Call& call, cudaMemPool_t handle) {
  const auto found = call.runtime.pools.find(handle);
  require(found != call.runtime.pools.end());
  return found->second;
}

PoolPointer current_pool(Call& call, Context& context) {
  return context.chosen_pool ? context.chosen_pool : default_pool(call, context);
}

void trim_pools(Call& call) {
  for (const auto& [handle, pool] : call.runtime.pools) pool->trim_to(pool->release_threshold);
}

}  // namespace gpuvp::guest

using namespace gpuvp::guest;

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api(__func__, [&](Call& call) { result(pool) = handle_of(default_pool(call, call.device(device))); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return api(__func__, [&](Call& call) { result(pool) = handle_of(current_pool(call, call.device(device))); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t handle) {
  return api(__func__, [&](Call& call) {
    const PoolPointer pool = find_pool(call, handle);
    require(pool->device == call.device(device).device());
    call.device(device).chosen_pool = pool;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api(__func__, [&](Call& call) {
    require(pool != nullptr && properties != nullptr && properties->allocType != cudaMemAllocationTypeInvalid);
    if (properties->allocType != cudaMemAllocationTypePinned) refuse(call, "a pool of managed memory");
    *pool = handle_of(add_pool(call, device_at(call, properties->location).device(), false));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return api(__func__, [&](Call& call) {
    const PoolPointer pool = find_pool(call, handle);
    require(!pool->is_default);
    if (Context& context = call.device(pool->device); context.chosen_pool == pool) context.chosen_pool.reset();
    call.runtime.pools.erase(handle);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t size) {
  return api(__func__, [&](Call& call) { find_pool(call, pool)->trim_to(size); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return api(__func__, [&](Call& call) {
    MemoryPool& pool = *find_pool(call, handle);
    if (is_reuse_policy(attribute)) {
      result(static_cast<int*>(value)) = pool.reuse_policies[attribute - 1];
    } else {
      result(static_cast<std::uint64_t*>(value)) = amount_in(pool, attribute);
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  return api(__func__, [&](Call& call) {
    MemoryPool& pool = *find_pool(call, handle);
    require(value != nullptr);
    if (is_reuse_policy(attribute)) {
      pool.reuse_policies[attribute - 1] = *static_cast<int*>(value) != 0 ? 1 : 0;
      return;
    }
    const std::uint64_t amount = *static_cast<std::uint64_t*>(value);
    const bool is_peak = attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
    require(attribute == cudaMemPoolAttrReleaseThreshold || (is_peak && amount == 0));
    amount_in(pool, attribute) = amount;
    pool.take(0);  // a peak starts again from the present amount
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* rights, size_t count) {
  return api(__func__, [&](Call& call) {
    MemoryPool& pool = *find_pool(call, handle);
    require(rights != nullptr || count == 0);
    for (const cudaMemAccessDesc& right : std::span(rights, count)) {
      const int device = device_at(call, right.location).device();
      require(device != pool.device || right.flags == cudaMemAccessFlagsProtReadWrite, cudaErrorInvalidDevice);
      pool.peer_access[device] = right.flags;
    }
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return api(__func__, [&](Call& call) {
    require(location != nullptr);
    result(flags) = find_pool(call, pool)->peer_access[device_at(call, *location).device()];
  });
}
