#include <utility>

#include "platform/guest/cuda/operations.h"

using namespace gpuvp;
using namespace gpuvp::guest;

namespace {

std::uint64_t& limit_of(DeviceSettings& settings, cudaLimit limit) {
  if (limit == cudaLimitStackSize) return settings.limits.stack;
  if (limit == cudaLimitPrintfFifoSize) return settings.limits.printf_buffer;
  if (limit == cudaLimitMallocHeapSize) return settings.limits.heap;
  require(limit <= cudaLimitPersistingL2CacheSize, cudaErrorUnsupportedLimit);
  return settings.other_limits[limit - cudaLimitDevRuntimeSyncDepth];
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return api(__func__, [&](Call& call) {
    result(count) = 0;
    *count = call.runtime.driver.gpu_count();
  });
}

cudaError_t cudaGetDevice(int* device) {
  return api(__func__, [&](Call& call) { result(device) = call.device(Call::current_device()).device(); });
}

cudaError_t cudaSetDevice(int device) {
  return api(__func__, [&](Call& call) {
    if (!call.device(device).is_open()) call.context(device);
    Call::current_device() = device;
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return api(__func__, [&](Call& call) {
    Context& context = call.context(device);
    if (flags == cudaInitDeviceFlagsAreValid) context.settings.flags = device_flags;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api(__func__, [&](Call& call) {
    const unsigned schedule = flags & cudaDeviceScheduleMask;
    require((flags & ~cudaDeviceMask) == 0 && (schedule & (schedule - 1)) == 0);
    call.device(Call::current_device()).settings.flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api(__func__, [&](Call& call) {
    result(flags) = call.device(Call::current_device()).settings.flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api(__func__, [&](Call& call) {
    Context& context = call.context();
    forbid_capture(call, context);
    call.synchronize(context);
    trim_pools(call);
    call.spend(context, query_cost);
  });
}

cudaError_t cudaDeviceReset() {
  return api(__func__, [&](Call& call) {
    Runtime& runtime = call.runtime;
    const int device = Call::current_device();
    Context& context = call.device(device);
    for (const Mark& mark : context.unfinished_work(false)) call.wait_whatever_comes(mark, context.wait_mode());
    if (context.fault() != cudaSuccess) runtime.sticky_error = cudaErrorDevicesUnavailable;  // a reset does not help
    if (context.is_open()) context.close();

    context.settings = {};
    const auto belongs_to_it = [&](const auto& entry) { return &entry.second->context == &context; };
    std::erase_if(runtime.streams, belongs_to_it);
    std::erase_if(runtime.events, belongs_to_it);
    std::erase_if(runtime.peer_access, [&](auto pair) { return pair.first == device || pair.second == device; });
    runtime.graphs.forget(context);
    runtime.allocations.forget(context);
    runtime.modules.forget(context);
    ++runtime.resets;
  });
}

/// For the MPI library, whose streams and pinned memory a reset takes too.
// NOLINTNEXTLINE(readability-identifier-naming): as the runtime's other names
extern "C" unsigned gpuvpCountResets() { return Call(__func__).runtime.resets; }

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api(__func__, [&](Call& call) { result(value) = limit_of(call.context().settings, limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api(__func__, [&](Call& call) {
    Context& context = call.context();
    std::uint64_t& setting = limit_of(context.settings, limit);
    if (limit == cudaLimitStackSize) {
      constexpr Bytes largest_stack = 512_KiB;
      require(Bytes{value} < largest_stack);
      value = round_up(value, 16);
    } else if (limit <= cudaLimitMallocHeapSize) {
      require(value <= context.properties()->memory, cudaErrorMemoryAllocation);
    } else {
      ignore(call, "a limit for the L2 cache or for launches from kernels");
    }
    setting = value;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api(__func__, [&](Call& call) { result(preference) = call.context().settings.cache_preference; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api(__func__, [&](Call& call) {
    require(preference <= cudaFuncCachePreferEqual);
    call.context().settings.cache_preference = preference;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return api(__func__, [&](Call& call) { result(can) = &call.device(device) != &call.device(peer) ? 1 : 0; });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return api(__func__, [&](Call& call) {
    require(flags == 0);
    require(&call.context() != &call.context(peer), cudaErrorInvalidDevice);
    require(call.runtime.peer_access.emplace(Call::current_device(), peer).second, cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return api(__func__, [&](Call& call) {
    const std::pair pair{call.context().device(), call.device(peer).device()};
    require(call.runtime.peer_access.erase(pair) == 1, cudaErrorPeerAccessNotEnabled);
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int source, int target) {
  return api(__func__, [&](Call& call) {
    require(&call.device(source) != &call.device(target), cudaErrorInvalidDevice);
    require(attribute >= cudaDevP2PAttrPerformanceRank);
    result(value) = attribute == cudaDevP2PAttrAccessSupported ? 1 : 0;
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return api(__func__, [&](Call& /*call*/) { result(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }

// The timeline covers the whole run. Their header is in a package of its own, which a Toolkit may lack.
extern "C" cudaError_t cudaProfilerStart() { return cudaSuccess; }
extern "C" cudaError_t cudaProfilerStop() { return cudaSuccess; }

/// The one function of the texture interface that cannot fail.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

#if CUDART_VERSION < 13000  // from then on, removed_calls.h has these
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* preference) { return cudaDeviceGetCacheConfig(preference); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache preference) { return cudaDeviceSetCacheConfig(preference); }
#endif
