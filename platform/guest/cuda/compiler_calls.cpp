// What the host code that nvcc generates calls. The Toolkit's crt/host_runtime.h declares these.
#include "platform/guest/cuda/runtime.h"

using namespace gpuvp::guest;

namespace {

struct LaunchConfiguration {
  dim3 grid, block;
  size_t dynamic_shared = 0;
  cudaStream_t stream = nullptr;
};

// A stack, because a launch's arguments may launch too. It has no destructor, so it outlasts the program's own.
constexpr int deepest_launch = 16;
thread_local LaunchConfiguration configurations[deepest_launch];
thread_local int configuration_count = 0;

Module& module_of(void** handle) { return *reinterpret_cast<Module*>(handle); }

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(&Call(__func__).runtime.modules.add_module(wrapper));
}

// A module is loaded at its first use, and stays to the end of the process.
void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}

void __cudaRegisterFunction(void** module, const char* host_function, char* /*device_function*/, const char* name,
                            int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/, dim3* /*block_size*/,
                            dim3* /*grid_size*/, int* /*warp_size*/) {
  Call(__func__).runtime.modules.add_kernel(module_of(module), host_function, name);
}

void __cudaRegisterVar(void** module, char* host_variable, char* /*device_address*/, const char* name,
                       int /*is_extern*/, size_t size, int is_constant, int /*is_global*/) {
  const Call call(__func__);
  call.runtime.modules.add_variable(module_of(module), host_variable, name);
  if (is_constant != 0) module_of(module).constant_bytes += size;
}

void __cudaRegisterManagedVar(void** module, void** host_pointer, char* /*device_address*/, const char* name,
                              int /*is_extern*/, size_t /*size*/, int /*is_constant*/, int /*is_global*/) {
  const Call call(__func__);
  module_of(module).managed_variables.push_back({name, host_pointer});
}

/// Comes before the host's first use of a managed variable.
char __cudaInitModule(void** module) {
  const auto load = [&](Call& call) { call.runtime.modules.load(call.context(), module_of(module)); };
  return api(__func__, load) == cudaSuccess ? 1 : 0;
}

cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* function) {
  return api(__func__,
             [&](Call& call) { *handle = reinterpret_cast<cudaKernel_t>(&call.runtime.modules.kernel(function)); });
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t dynamic_shared, cudaStream_t stream) {
  // An exception among a launch's arguments leaves its entry behind, so the oldest make way.
  configurations[configuration_count++ % deepest_launch] = {grid, block, dynamic_shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* dynamic_shared, void* stream) {
  if (configuration_count == 0) return remember(cudaErrorMissingConfiguration);
  const LaunchConfiguration& configuration = configurations[--configuration_count % deepest_launch];
  *grid = configuration.grid;
  *block = configuration.block;
  *dynamic_shared = configuration.dynamic_shared;
  *static_cast<cudaStream_t*>(stream) = configuration.stream;
  return cudaSuccess;
}

}  // extern "C"
