// Cooperative launches, limits, pools and half precision.
#pragma once

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <pthread.h>

#include "capture_cases.h"
#include "check.h"

/// Each block reads what the next has written.
__global__ void rotate(int* values) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  if (threadIdx.x == 0) values[blockIdx.x] = blockIdx.x;
  grid.sync();
  const int next = values[(blockIdx.x + 1) % gridDim.x];
  grid.sync();
  if (threadIdx.x == 0) values[blockIdx.x] = next;
}

inline void cooperative_launches() {
  cudaDeviceProp gpu{};
  int per_sm = 0, *values = on_device<int>(4096);
  OK(cudaGetDeviceProperties(&gpu, 0));
  EXPECT_EQ(gpu.cooperativeLaunch, 1);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, rotate, 512, 0));
  const int most = per_sm * gpu.multiProcessorCount;
  void* arguments[] = {&values};
  EXPECT_EQ(cudaLaunchCooperativeKernel(rotate, most + 1, 512, arguments), cudaErrorCooperativeLaunchTooLarge);
  OK(cudaLaunchCooperativeKernel(rotate, most, 512, arguments));
  EXPECT(fetch(values) == 1 && fetch(values + most - 1) == 0);

  cudaLaunchAttribute attribute{cudaLaunchAttributeCooperative};
  attribute.val.cooperative = 1;
  const cudaLaunchConfig_t settings{5, 64, 0, new_stream(), &attribute, 1};
  run(instance_of(captured(settings.stream, [&] { OK(cudaLaunchKernelEx(&settings, rotate, values)); })));
  EXPECT(fetch(values + 3) == 4 && fetch(values + 4) == 0);
}

__global__ void try_malloc(size_t size, int* succeeded) {
  char* memory = static_cast<char*>(malloc(size));
  *succeeded = memory != nullptr;
  if (memory != nullptr) *static_cast<volatile char*>(memory) = 1;
  free(memory);
}

inline bool heap_holds(size_t size) {
  int* succeeded = on_device<int>();
  try_malloc<<<1, 1>>>(size, succeeded);
  return fetch(succeeded) != 0;
}

inline void the_heap_has_a_limit() { EXPECT(heap_holds(1 << 20) && !heap_holds(20 << 20)); }

__device__ __noinline__ int descend(int depth) {
  volatile int frame[16];
  frame[depth % 16] = 1;
  return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 16];
}
__global__ void recurse(int* depth) { *depth = descend(*depth); }

inline void limits_can_be_raised() {
  size_t size = 0;
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 16001));
  OK(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  EXPECT_EQ(size, 16016);
  EXPECT_EQ(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20), cudaErrorInvalidValue);
  EXPECT(heap_holds(20 << 20) && !heap_holds(100 << 20));
  int* depth = on_device<int>();
  append<<<1, 1>>>(depth, 100);
  recurse<<<1, 1>>>(depth);
  EXPECT_EQ(fetch(depth), 100);
}

inline void memory_pools() {
  const cudaStream_t stream = new_stream();
  cudaMemPool_t pool = nullptr, current = nullptr;
  const auto amount = [&](cudaMemPoolAttr attribute) {
    uint64_t bytes = 0;
    OK(cudaMemPoolGetAttribute(pool, attribute, &bytes));
    return bytes;
  };
  const auto use_briefly = [&] {
    void* memory = nullptr;
    OK(cudaMallocAsync(&memory, 8 << 20, stream));
    EXPECT_EQ(amount(cudaMemPoolAttrUsedMemCurrent), 8 << 20);
    OK(cudaFreeAsync(memory, stream));
    OK(cudaStreamSynchronize(stream));
  };
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  EXPECT_EQ(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
  use_briefly();
  EXPECT(amount(cudaMemPoolAttrReservedMemCurrent) == 0 && amount(cudaMemPoolAttrUsedMemHigh) == 8 << 20);

  cudaMemPoolProps properties{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
  uint64_t everything = UINT64_MAX;
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaDeviceSetMemPool(0, pool));
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
  use_briefly();
  EXPECT(amount(cudaMemPoolAttrReservedMemCurrent) >= 8 << 20 && amount(cudaMemPoolAttrUsedMemCurrent) == 0);
  OK(cudaMemPoolTrimTo(pool, 0));
  EXPECT_EQ(amount(cudaMemPoolAttrReservedMemCurrent), 0);

  int* memory = nullptr;
  OK(cudaMallocFromPoolAsync(reinterpret_cast<void**>(&memory), sizeof(int), pool, stream));
  OK(cudaMemPoolDestroy(pool));  // its allocations stay
  OK(cudaMemsetAsync(memory, 1, sizeof(int), stream));
  EXPECT_EQ(fetch(memory), 0x01010101);
  OK(cudaDeviceGetMemPool(&current, 0));
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  EXPECT(current == pool);
}

__global__ void in_half_precision(float* value) {
  const __half2 pair = __hfma2(__float2half2_rn(*value), __floats2half2_rn(2, 3), __floats2half2_rn(2048, 0.5f));
  *value = __half2float(__low2half(pair)) + __half2float(__hmul(__high2half(pair), __float2half(0.5f)));
}

inline void half_precision() {
  float *value = on_device<float>(), start = 0.25f;
  OK(cudaMemcpy(value, &start, sizeof start, cudaMemcpyHostToDevice));
  in_half_precision<<<1, 1>>>(value);
  EXPECT(fetch(value) == 2048.625f);  // 2048.5 has no half
}

// The rest holds for the simulation alone.
inline void main_leaves_after_a_callback() {
  const auto greet = [](void* name) { std::puts(static_cast<char*>(name)); };
  OK(cudaLaunchHostFunc(new_stream(), greet, const_cast<char*>("main")));
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    OK(cudaLaunchHostFunc(nullptr, greet, const_cast<char*>("other")));
  }).detach();
  pthread_exit(nullptr);
}

/// Prints what a recording depends on, which a scenario's timing must not change.
inline void addresses_and_labels() {
  std::vector<unsigned long long> seen(8);
  const auto work = [&](int place) {
    const cudaStream_t stream = new_stream();
    OK(cudaLaunchHostFunc(
        stream, [](void*) {}, nullptr));
    for (int i = 0; i < 40; ++i) {
      int* memory = nullptr;
      OK(cudaMallocAsync(&memory, i % 2 == 0 ? 600 : 200 << 20, stream));
      append<<<1, 1, 0, stream>>>(memory, 0);
      OK(cudaFreeAsync(memory, stream));
      seen[2 * place] = seen[2 * place] * 31 + reinterpret_cast<uintptr_t>(memory);
    }
    OK(cudaStreamGetId(stream, &seen[2 * place + 1]));
    OK(cudaStreamSynchronize(stream));
  };
  std::vector<std::thread> threads;
  for (int place = 0; place < 4; ++place) threads.emplace_back(work, place);
  for (std::thread& thread : threads) thread.join();
  for (const unsigned long long number : seen) std::printf("%llx\n", number);
}
