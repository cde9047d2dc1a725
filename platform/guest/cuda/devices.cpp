#include <iterator>
#include <utility>

#include "platform/guest/cuda/runtime.h"

using namespace gpuvp;
using namespace gpuvp::guest;

namespace {

/// CUDA's defaults. A limit that is set is remembered, and nothing in the simulation is held to it.
size_t& limit_of(Call& call, cudaLimit limit) {
  constexpr size_t defaults[] = {1024, 8650752, 8 << 20, 2, 2048, 64, 0};
  require(limit < std::size(defaults), cudaErrorUnsupportedLimit);
  return call.runtime.limits.try_emplace({call.context().device(), limit}, defaults[limit]).first->second;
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
    if (flags == cudaInitDeviceFlagsAreValid) context.flags = device_flags;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api(__func__, [&](Call& call) {
    const unsigned schedule = flags & cudaDeviceScheduleMask;
    require((flags & ~cudaDeviceMask) == 0 && (schedule & (schedule - 1)) == 0);
    call.device(Call::current_device()).flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api(__func__,
             [&](Call& call) { result(flags) = call.device(Call::current_device()).flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSynchronize() {
  return api(__func__, [&](Call& call) {
    Context& context = call.context();
    call.synchronize(context);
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

    context.flags = cudaDeviceScheduleAuto;
    const auto belongs_to_it = [&](const auto& entry) { return &entry.second->context == &context; };
    std::erase_if(runtime.streams, belongs_to_it);
    std::erase_if(runtime.events, belongs_to_it);
    std::erase_if(runtime.peer_access, [&](auto pair) { return pair.first == device || pair.second == device; });
    std::erase_if(runtime.limits, [&](const auto& entry) { return entry.first.first == device; });
    runtime.cache_preferences.erase(device);
    runtime.allocations.forget(context);
    runtime.modules.forget(context);
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api(__func__, [&](Call& call) { result(value) = limit_of(call, limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api(__func__, [&](Call& call) {
    if (value > std::exchange(limit_of(call, limit), value)) {
      call.runtime.driver.report(
          "cudaDeviceSetLimit has no effect in the simulation: kernels keep the back end's limits",
          driver::Severity::notice);
    }
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api(__func__,
             [&](Call& call) { result(preference) = call.runtime.cache_preferences[call.context().device()]; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api(__func__, [&](Call& call) {
    require(preference <= cudaFuncCachePreferEqual);
    call.runtime.cache_preferences[call.context().device()] = preference;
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
