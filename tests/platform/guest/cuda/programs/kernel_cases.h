// Launches, their errors, and what can be asked about kernels and devices.
#pragma once

#include <cassert>
#include <chrono>
#include <cmath>
#include <string>

#include "check.h"
#include "memory_cases.h"

struct Odd {
  char letter;
  double number;
  short values[700];
};
__global__ void unpack(char first, Odd odd, short last, double* sum) {
  *sum = first + odd.letter + odd.number + odd.values[699] + last;
}

__global__ void __launch_bounds__(64) bounded() {}

__global__ void use_shared(int* out, int index) {
  __shared__ int fixed[256];
  extern __shared__ int dynamic[];
  fixed[threadIdx.x] = dynamic[index + threadIdx.x] = 21;
  __syncthreads();
  *out = fixed[0] + dynamic[index];
}

inline void ways_to_launch() {
  Odd odd{2, 0.5};
  odd.values[699] = 30;
  double* sum = on_device<double>();
  unpack<<<1, 1>>>(1, odd, 400, sum);
  EXPECT(fetch(sum) == 433.5);

  int *counter = on_device<int>(), amount = 1;
  void* arguments[] = {&counter, &amount};
  OK(cudaLaunchKernel(add, 1, 1, arguments));
  cudaLaunchConfig_t settings{};
  settings.gridDim = settings.blockDim = 1;
  OK(cudaLaunchKernelEx(&settings, add, counter, 10));
  EXPECT_EQ(fetch(counter), 11);
  EXPECT_EQ(cudaLaunchKernel(reinterpret_cast<void*>(ways_to_launch), 1, 1, nullptr), cudaErrorInvalidResourceHandle);
}

inline cudaError_t launch_error(dim3 grid, dim3 block, size_t shared = 0) {
  static int* const out = on_device<int>();
  use_shared<<<grid, block, shared>>>(out, 0);
  return cudaGetLastError();
}

inline void bad_configurations() {
  const cudaError_t bad_geometry = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  EXPECT_EQ(launch_error(0, 1), bad_geometry);
  EXPECT_EQ(launch_error(1, 1025), bad_geometry);
  EXPECT_EQ(launch_error(1, dim3(32, 33)), bad_geometry);
  EXPECT_EQ(launch_error(1, dim3(1, 1, 65)), bad_geometry);
  EXPECT_EQ(launch_error(dim3(1, 65536), 1), bad_geometry);
  EXPECT_EQ(launch_error(1, 1, 47 * 1024 + 1), cudaErrorInvalidValue);
  OK(launch_error(1, 1, 47 * 1024));
  bounded<<<1, 65>>>();
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidValue);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  OK(cudaGetLastError());
}

inline int occupancy(int threads, size_t shared) {
  int blocks = -1;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, threads, shared));
  return blocks;
}

inline void kernel_attributes() {
  cudaFuncAttributes attributes{};
  OK(cudaFuncGetAttributes(&attributes, bounded));
  EXPECT_EQ(attributes.maxThreadsPerBlock, 64);
  OK(cudaFuncGetAttributes(&attributes, use_shared));
  EXPECT_EQ(attributes.sharedSizeBytes, 1024);
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 47 * 1024);
  EXPECT_EQ(attributes.maxThreadsPerBlock, 1024);
  EXPECT_EQ(attributes.ptxVersion, 75);
  EXPECT_EQ(attributes.binaryVersion, 90);
  EXPECT(attributes.numRegs > 0);

  EXPECT_EQ(occupancy(32, 0), 32);
  EXPECT_EQ(occupancy(96, 0), 21);
  EXPECT_EQ(occupancy(1025, 0), 0);
  EXPECT_EQ(occupancy(32, 40 * 1024), 5);
  EXPECT_EQ(occupancy(32, 100 * 1024), 0);
  OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 226 * 1024));
  EXPECT_EQ(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 226 * 1024 + 1),
            cudaErrorInvalidValue);
  EXPECT_EQ(occupancy(32, 100 * 1024), 2);
  int* out = on_device<int>();
  use_shared<<<1, 1, 200 * 1024>>>(out, 50'000);
  EXPECT_EQ(fetch(out), 42);

  int grid = 0, block = 0;
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add));
  EXPECT(grid == 264 && block == 1024);
}

inline void h100_properties() {
  cudaDeviceProp gpu{};
  OK(cudaGetDeviceProperties(&gpu, 0));
  EXPECT(std::string(gpu.name) == "NVIDIA H100 80GB HBM3");
  EXPECT(gpu.major == 9 && gpu.minor == 0 && gpu.multiProcessorCount == 132 && gpu.warpSize == 32);
  EXPECT(gpu.sharedMemPerBlock == 49152 && gpu.sharedMemPerBlockOptin == 232448 && gpu.regsPerBlock == 65536);
  EXPECT(gpu.maxThreadsDim[2] == 64 && gpu.maxGridSize[0] == INT32_MAX && gpu.totalConstMem == 65536);
  EXPECT_EQ(gpu.totalGlobalMem >> 30, 79);
  int value = 0;
  OK(cudaDeviceGetAttribute(&value, cudaDevAttrClockRate, 0));
  EXPECT_EQ(value, 1'980'000);
  EXPECT_EQ(cudaGetDeviceProperties(&gpu, 99), cudaErrorInvalidDevice);

  const size_t defaults[] = {1024, 8650752, 8 << 20};
  for (const cudaLimit limit : {cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize}) {
    size_t size = 0;
    OK(cudaDeviceGetLimit(&size, limit));
    EXPECT_EQ(size, defaults[limit]);
  }
  EXPECT(std::string(cudaGetErrorName(cudaErrorInvalidPitchValue)) == "cudaErrorInvalidPitchValue");
  EXPECT(std::string(cudaGetErrorString(cudaErrorMemoryAllocation)) == "out of memory");
  EXPECT(std::string(cudaGetErrorName(static_cast<cudaError_t>(998))) == "unrecognized error code");
}

__global__ void greet() { printf("kernel\n"); }

inline void output_keeps_its_order() {
  std::printf("before\n");
  greet<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  std::printf("after\n");
}

__global__ void insist(int value) { assert(value == 1); }
__global__ void give_up() { __trap(); }

inline void expect_sticky(cudaError_t error) {
  void* memory = nullptr;
  EXPECT_EQ(cudaDeviceSynchronize(), error);
  EXPECT_EQ(cudaGetLastError(), error);
  OK(cudaGetLastError());
  EXPECT_EQ(cudaMalloc(&memory, 4), error);
  EXPECT_EQ(cudaStreamQuery(nullptr), error);
  int count = 0;
  OK(cudaGetDeviceCount(&count));
  OK(cudaDeviceReset());
  EXPECT_EQ(cudaMalloc(&memory, 4), cudaErrorDevicesUnavailable);
}

inline void failing_address() {
  add<<<dim3(1, 2), 1>>>(nullptr, 1);
  expect_sticky(cudaErrorIllegalAddress);
}

inline void failing_alignment() {
  add<<<1, 1>>>(reinterpret_cast<int*>(on_device<char>(8) + 1), 1);
  expect_sticky(cudaErrorMisalignedAddress);
}

inline void failing_assertion() {
  insist<<<1, 1>>>(2);
  expect_sticky(cudaErrorAssert);
}

inline void failing_trap() {
  give_up<<<1, 1>>>();
  expect_sticky(cudaErrorLaunchFailure);
}

// The rest holds for the simulation alone.
__global__ void nothing() {}

/// Whether `work`, once warm, takes within 10% of a time in reference/h100/device.csv.
template <class Work>
bool takes_about(double microseconds, Work work) {
  work();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 20; ++i) work();
  const std::chrono::duration<double, std::micro> all = std::chrono::steady_clock::now() - start;
  return std::abs(all.count() / 20 / microseconds - 1) < 0.1;
}

inline void calls_cost_what_they_do_on_an_h100() {
  char *device = on_device<char>(1 << 20), *host = pinned<char>(1 << 20);
  const auto copy = [](void* to, const void* from, size_t size) {
    return [=] {
      cudaMemcpy(to, from, size, cudaMemcpyDefault);
      cudaDeviceSynchronize();
    };
  };
  EXPECT(takes_about(7.9, copy(host, device, 4)));
  EXPECT(takes_about(9.949, copy(device, device + 4, 4)));
  EXPECT(takes_about(33.622, copy(device, host, 1 << 20)));
  EXPECT(takes_about(9.15, [] {
    nothing<<<1, 32>>>();
    cudaDeviceSynchronize();
  }));
  EXPECT(takes_about(3.463, [] { nothing<<<1, 32>>>(); }));
}

inline void failing_overrun() {
  int* values = on_device<int>(128);
  on_device<int>(128);
  add<<<1, 129>>>(values, 1);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

inline void failing_unsupported_call() {
  EXPECT_EQ(cudaDestroyTextureObject(0), cudaErrorNotSupported);
  EXPECT_EQ(cudaGetLastError(), cudaErrorNotSupported);
}

inline void ignored_hint() {
  OK(cudaCtxResetPersistingL2Cache());
  OK(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 32));
#if CUDART_VERSION >= 13000
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t first = nullptr, second = nullptr;
  cudaGraphNodeParams empty{cudaGraphNodeTypeEmpty};
  const cudaGraphEdgeData programmatic{0, 0, cudaGraphDependencyTypeProgrammatic};
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddEmptyNode(&first, graph, nullptr, 0));
  OK(cudaGraphAddNode(&second, graph, &first, &programmatic, 1, &empty));
  std::puts("with edge data");
#endif
}
