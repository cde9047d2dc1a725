#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "platform/guest/cuda/runtime.h"

using namespace gpuvp;
using namespace gpuvp::guest;

namespace {

const Context::Properties& properties_of(Call& call, int device) {
  Context& context = call.device(device);
  if (!context.properties()) {
    context.open();
    // A program that only lists its GPUs must not hold memory on them all.
    if (device != Call::current_device()) context.close();
  }
  return *context.properties();
}

/// Zero for every feature that the simulated GPU lacks, so that a program which asks first does without.
std::uint64_t attribute_of(const Context::Properties& gpu, int device, cudaDeviceAttr attribute) {
  const std::pair<cudaDeviceAttr, std::uint64_t> values[] = {
      {cudaDevAttrComputeCapabilityMajor, gpu.compute_major},
      {cudaDevAttrComputeCapabilityMinor, gpu.compute_minor},
      {cudaDevAttrMultiProcessorCount, gpu.sms},
      {cudaDevAttrMaxThreadsPerMultiProcessor, gpu.threads_per_sm},
      {cudaDevAttrMaxBlocksPerMultiprocessor, gpu.blocks_per_sm},
      {cudaDevAttrMaxRegistersPerMultiprocessor, gpu.registers_per_sm},
      {cudaDevAttrMaxRegistersPerBlock, gpu.registers_per_sm},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, gpu.shared_per_sm},
      {cudaDevAttrMaxSharedMemoryPerBlock, default_shared_per_block},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu.shared_per_sm - gpu.shared_reserved_per_block},
      {cudaDevAttrReservedSharedMemoryPerBlock, gpu.shared_reserved_per_block},
      {cudaDevAttrClockRate, gpu.clock_khz},
      {cudaDevAttrMemoryClockRate, gpu.memory_clock_khz},
      {cudaDevAttrGlobalMemoryBusWidth, gpu.memory_bus_bits},
      {cudaDevAttrL2CacheSize, gpu.l2_cache},
      {cudaDevAttrAsyncEngineCount, gpu.copy_engines},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu.single_to_double_ratio},
      {cudaDevAttrPciBusId, device + 1},
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrMaxThreadsPerBlock, abi::most_threads_per_block},
      {cudaDevAttrMaxBlockDimX, abi::largest_block.x},
      {cudaDevAttrMaxBlockDimY, abi::largest_block.y},
      {cudaDevAttrMaxBlockDimZ, abi::largest_block.z},
      {cudaDevAttrMaxGridDimX, abi::largest_grid.x},
      {cudaDevAttrMaxGridDimY, abi::largest_grid.y},
      {cudaDevAttrMaxGridDimZ, abi::largest_grid.z},
      {cudaDevAttrTotalConstantMemory, 64 << 10},
      {cudaDevAttrMaxPitch, INT32_MAX},
      {cudaDevAttrTextureAlignment, 512},
      {cudaDevAttrTexturePitchAlignment, 32},
      {cudaDevAttrSurfaceAlignment, 512},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrConcurrentKernels, 1},
      {cudaDevAttrStreamPrioritiesSupported, 1},
      {cudaDevAttrComputePreemptionSupported, 1},
      {cudaDevAttrGlobalL1CacheSupported, 1},
      {cudaDevAttrLocalL1CacheSupported, 1},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrHostRegisterSupported, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrMemoryPoolsSupported, 1},
  };
  require(attribute > 0 && attribute < cudaDevAttrMax);
  for (const auto& [which, value] : values) {
    if (which == attribute) return value;
  }
  return 0;
}

constexpr std::pair<int cudaDeviceProp::*, cudaDeviceAttr> number_fields[] = {
    {&cudaDeviceProp::major, cudaDevAttrComputeCapabilityMajor},
    {&cudaDeviceProp::minor, cudaDevAttrComputeCapabilityMinor},
    {&cudaDeviceProp::multiProcessorCount, cudaDevAttrMultiProcessorCount},
    {&cudaDeviceProp::maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor},
    {&cudaDeviceProp::maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor},
    {&cudaDeviceProp::regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor},
    {&cudaDeviceProp::regsPerBlock, cudaDevAttrMaxRegistersPerBlock},
    {&cudaDeviceProp::memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth},
    {&cudaDeviceProp::l2CacheSize, cudaDevAttrL2CacheSize},
    {&cudaDeviceProp::asyncEngineCount, cudaDevAttrAsyncEngineCount},
    {&cudaDeviceProp::pciBusID, cudaDevAttrPciBusId},
    {&cudaDeviceProp::warpSize, cudaDevAttrWarpSize},
    {&cudaDeviceProp::maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock},
    {&cudaDeviceProp::concurrentKernels, cudaDevAttrConcurrentKernels},
    {&cudaDeviceProp::streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported},
    {&cudaDeviceProp::computePreemptionSupported, cudaDevAttrComputePreemptionSupported},
    {&cudaDeviceProp::globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported},
    {&cudaDeviceProp::localL1CacheSupported, cudaDevAttrLocalL1CacheSupported},
    {&cudaDeviceProp::unifiedAddressing, cudaDevAttrUnifiedAddressing},
    {&cudaDeviceProp::canMapHostMemory, cudaDevAttrCanMapHostMemory},
    {&cudaDeviceProp::hostRegisterSupported, cudaDevAttrHostRegisterSupported},
    {&cudaDeviceProp::managedMemory, cudaDevAttrManagedMemory},
    {&cudaDeviceProp::cooperativeLaunch, cudaDevAttrCooperativeLaunch},
    {&cudaDeviceProp::memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported},
#if CUDART_VERSION < 13000
    {&cudaDeviceProp::clockRate, cudaDevAttrClockRate},
    {&cudaDeviceProp::memoryClockRate, cudaDevAttrMemoryClockRate},
    {&cudaDeviceProp::deviceOverlap, cudaDevAttrGpuOverlap},
    {&cudaDeviceProp::singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio},
#endif
};

constexpr std::pair<size_t cudaDeviceProp::*, cudaDeviceAttr> size_fields[] = {
    {&cudaDeviceProp::sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor},
    {&cudaDeviceProp::sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock},
    {&cudaDeviceProp::sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin},
    {&cudaDeviceProp::reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock},
    {&cudaDeviceProp::totalConstMem, cudaDevAttrTotalConstantMemory},
    {&cudaDeviceProp::memPitch, cudaDevAttrMaxPitch},
    {&cudaDeviceProp::textureAlignment, cudaDevAttrTextureAlignment},
    {&cudaDeviceProp::texturePitchAlignment, cudaDevAttrTexturePitchAlignment},
    {&cudaDeviceProp::surfaceAlignment, cudaDevAttrSurfaceAlignment},
};

}  // namespace

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api(__func__, [&](Call& call) {
    result(value) = static_cast<int>(attribute_of(properties_of(call, device), device, attribute));
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return api(__func__, [&](Call& call) {
    const Context::Properties& gpu = properties_of(call, device);
    constexpr abi::Dim3 block = abi::largest_block, grid = abi::largest_grid;
    result(properties) = {.totalGlobalMem = gpu.memory,
                          .maxThreadsDim = {block.x, block.y, block.z},
                          .maxGridSize = {grid.x, grid.y, grid.z}};
    std::memcpy(properties->name, gpu.name, sizeof gpu.name);
    std::snprintf(properties->uuid.bytes, sizeof properties->uuid.bytes, "gpuvp %u",
                  static_cast<std::uint16_t>(device));
    for (const auto& [field, attribute] : number_fields) {
      properties->*field = static_cast<int>(attribute_of(gpu, device, attribute));
    }
    for (const auto& [field, attribute] : size_fields) properties->*field = attribute_of(gpu, device, attribute);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return api(__func__, [&](Call& call) {
    require(text != nullptr && size > 0);
    std::snprintf(text, size, "0000:%02X:00.0", call.device(device).device() + 1);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return api(__func__, [&](Call& call) {
    const char* bus = std::strchr(&given(text), ':');
    require(bus != nullptr);
    const bool has_domain = std::strchr(bus + 1, ':') != nullptr;
    result(device) = call.device(static_cast<int>(std::strtol(has_domain ? bus + 1 : text, nullptr, 16)) - 1).device();
  });
}

/// The newest GPU, and of those the first.
cudaError_t cudaChooseDevice(int* chosen, const cudaDeviceProp* wanted) {
  return api(__func__, [&](Call& call) {
    require(wanted != nullptr);
    const auto generation = [&](int device) {
      const Context::Properties& gpu = properties_of(call, device);
      return std::pair(gpu.compute_major, gpu.compute_minor);
    };
    result(chosen) = 0;
    for (int device = 1; device < call.runtime.driver.gpu_count(); ++device) {
      if (generation(device) > generation(*chosen)) *chosen = device;
    }
  });
}
