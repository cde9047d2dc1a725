// What can be asked about kernels.
#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

LoadedKernel& load_kernel(Call& call, const void* function) {
  return call.runtime.modules.load(call.context(), call.runtime.modules.kernel(function));
}

}  // namespace

int blocks_per_sm(Context& context, LoadedKernel& kernel, int threads, std::size_t dynamic_shared) {
  require(threads > 0);
  if (static_cast<unsigned>(threads) > abi::most_threads_per_block || dynamic_shared > kernel.most_dynamic_shared)
    return 0;
  const auto known = kernel.blocks_per_sm.find({threads, dynamic_shared});
  if (known != kernel.blocks_per_sm.end()) return known->second;
  abi::QueryOccupancy::Answer answer{};
  context.request(abi::QueryOccupancy{.threads_per_block = static_cast<std::uint32_t>(threads),
                                      .registers_per_thread = kernel.facts.registers,
                                      .shared_per_block = kernel.facts.static_shared + dynamic_shared},
                  &answer);
  return kernel.blocks_per_sm[{threads, dynamic_shared}] = static_cast<int>(answer.blocks_per_sm);
}

}  // namespace gpuvp::guest

using namespace gpuvp::guest;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api(__func__, [&](Call& call) {
    const LoadedKernel& kernel = load_kernel(call, function);
    const Module& module = call.runtime.modules.kernel(function).module;
    const Context::Properties& gpu = *call.context().properties();
    const int architecture = static_cast<int>(gpu.compute_major * 10 + gpu.compute_minor);
    const int ptx_architecture = module.ptx_architecture();
    result(attributes) = {.sharedSizeBytes = kernel.facts.static_shared,
                          .constSizeBytes = module.constant_bytes,
                          .localSizeBytes = kernel.facts.local,
                          .maxThreadsPerBlock = static_cast<int>(kernel.most_threads),
                          .numRegs = static_cast<int>(kernel.facts.registers),
                          .ptxVersion = ptx_architecture != 0 ? ptx_architecture : architecture,
                          .binaryVersion = architecture,
                          .maxDynamicSharedSizeBytes = static_cast<int>(kernel.most_dynamic_shared),
                          .preferredShmemCarveout = kernel.preferred_carveout};
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api(__func__, [&](Call& call) {
    LoadedKernel& kernel = load_kernel(call, function);
    const Context::Properties& gpu = *call.context().properties();
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && kernel.facts.static_shared + value + gpu.shared_reserved_per_block <= gpu.shared_per_sm);
      kernel.most_dynamic_shared = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
      kernel.preferred_carveout = value;
    } else {
      require(attribute > cudaFuncAttributePreferredSharedMemoryCarveout && attribute < cudaFuncAttributeMax);
      refuse(call, "a kernel attribute for thread block clusters");
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  return api(__func__, [&](Call& call) {
    load_kernel(call, function);
    require(preference <= cudaFuncCachePreferEqual);  // CUDA too is free to ignore it
  });
}

#if CUDART_VERSION >= 12030
cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return api(__func__, [&](Call& call) { result(name) = call.runtime.modules.kernel(function).name; });
}
#endif

#if CUDART_VERSION >= 12040
cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* size) {
  return api(__func__, [&](Call& call) {
    const std::vector<abi::Parameter>& parameters = load_kernel(call, function).parameters;
    require(index < parameters.size());
    result(offset) = parameters[index].offset;
    if (size != nullptr) *size = parameters[index].size;
  });
}
#endif

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* function) {
  return api(__func__, [&](Call& call) {
    result(handle) = reinterpret_cast<cudaKernel_t>(&call.runtime.modules.kernel(function));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t dynamic_shared) {
  return api(__func__, [&](Call& call) {
    result(blocks) = blocks_per_sm(call.context(), load_kernel(call, function), threads, dynamic_shared);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t dynamic_shared, unsigned flags) {
  if (flags > cudaOccupancyDisableCachingOverride) return remember(cudaErrorInvalidValue);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* dynamic_shared, const void* function, int blocks,
                                                      int threads) {
  return api(__func__, [&](Call& call) {
    LoadedKernel& kernel = load_kernel(call, function);
    require(blocks > 0 && blocks_per_sm(call.context(), kernel, threads, 0) >= blocks);
    size_t fits = 0;
    for (size_t too_much = kernel.most_dynamic_shared + 1; too_much - fits > 1;) {
      const size_t middle = (fits + too_much) / 2;
      (blocks_per_sm(call.context(), kernel, threads, middle) >= blocks ? fits : too_much) = middle;
    }
    result(dynamic_shared) = fits;
  });
}
