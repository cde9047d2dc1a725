// Allocations, copies and symbols.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "check.h"

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

inline void copies_of_every_kind() {
  for (const size_t count : {size_t{1}, size_t{16384}, size_t{16385}, size_t{1'200'000}}) {
    const size_t size = count * sizeof(int);
    std::vector<int> source(count), result(count);
    std::iota(source.begin(), source.end(), 7);
    int *first = on_device<int>(count), *second = on_device<int>(count), *staged = pinned<int>(count);
    OK(cudaMemcpy(first, source.data(), size, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(second, first, size, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(staged, second, size, cudaMemcpyDefault));
    OK(cudaMemcpy(result.data(), staged, size, cudaMemcpyHostToHost));
    EXPECT(result == source);
    OK(cudaMemset(first, 0x101, size));
    EXPECT_EQ(fetch(first + count - 1), 0x01010101);
    OK(cudaFree(first));
    OK(cudaFree(second));
    OK(cudaFreeHost(staged));
  }
}

inline void bad_copies() {
  int host[4] = {};
  int* device = on_device<int>(128);
  OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDefault));
  EXPECT_EQ(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device + 127, 8, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(device, host, 4, static_cast<cudaMemcpyKind>(7)), cudaErrorInvalidMemcpyDirection);
  OK(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  OK(cudaMemcpy(device, device + 1, 4, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(device, device + 1, 4, cudaMemcpyDeviceToHost));
  OK(cudaMemcpy(device, pinned<int>(), 4, cudaMemcpyDeviceToDevice));
  EXPECT_EQ(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(device, 0, 513), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  OK(cudaDeviceSynchronize());
}

inline void allocation() {
  void* memory = &memory;
  OK(cudaMalloc(&memory, 0));
  EXPECT(memory == nullptr);
  OK(cudaMallocManaged(&memory, 0));
  EXPECT_EQ(cudaMalloc(static_cast<void**>(nullptr), 4), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMalloc(&memory, SIZE_MAX), cudaErrorMemoryAllocation);

  size_t free_before = 0, free_after = 0, total = 0;
  OK(cudaMemGetInfo(&free_before, &total));
  EXPECT(free_before < total);
  EXPECT_EQ(cudaMalloc(&memory, total), cudaErrorMemoryAllocation);
  OK(cudaMalloc(&memory, (5 << 20) + 1));
  OK(cudaMemGetInfo(&free_after, &total));
  EXPECT_EQ(free_before - free_after, 6 << 20);
  EXPECT_EQ(cudaFree(static_cast<char*>(memory) + 512), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(memory), cudaErrorInvalidValue);
  OK(cudaFree(memory));
  EXPECT_EQ(cudaFree(memory), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(memory, 0, 4), cudaErrorInvalidValue);

  void* small[3];
  for (void*& one : small) OK(cudaMalloc(&one, 600));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(reinterpret_cast<uintptr_t>(small[i]) % 4096, i * 1024);
  OK(cudaMemGetInfo(&free_after, &total));
  EXPECT_EQ(free_before - free_after, 2 << 20);
  EXPECT_EQ(cudaFree(pinned<int>()), cudaErrorInvalidValue);
}

inline void stream_ordered_allocation() {
  const cudaStream_t stream = new_stream();
  int *memory = nullptr, *result = pinned<int>();
  OK(cudaMallocAsync(&memory, 128, stream));
  OK(cudaMemsetAsync(memory, 0, 128, stream));
  add<<<1, 32, 0, stream>>>(memory, 3);
  OK(cudaMemcpyAsync(result, memory, sizeof(int), cudaMemcpyDeviceToHost, stream));
  OK(cudaFreeAsync(memory, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(*result, 3);
}

inline void pitched_memory() {
  char source[3][4][5], result[3][4][5] = {};
  std::iota(&source[0][0][0], &source[0][0][0] + sizeof source, 1);
  char* plane = nullptr;
  size_t pitch = 0;
  OK(cudaMallocPitch(&plane, &pitch, 5, 4));
  EXPECT_EQ(pitch, 512);
  OK(cudaMemcpy2D(plane, pitch, source, 5, 5, 4, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(plane + pitch + 1, pitch, 99, 2, 2));
  OK(cudaMemcpy2D(result, 5, plane, pitch, 5, 4, cudaMemcpyDeviceToHost));
  EXPECT(result[0][2][2] == 99 && result[0][2][3] == source[0][2][3] && result[0][3][1] == source[0][3][1]);

  cudaMemcpy3DParms up{}, down{};
  up.extent = make_cudaExtent(5, 4, 3);
  OK(cudaMalloc3D(&up.dstPtr, up.extent));
  OK(cudaMemset3D(up.dstPtr, 0, up.extent));
  up.srcPtr = make_cudaPitchedPtr(source, 5, 5, 4);
  up.kind = down.kind = cudaMemcpyDefault;
  OK(cudaMemcpy3D(&up));
  down.srcPtr = up.dstPtr;
  down.srcPos = make_cudaPos(1, 2, 1);
  down.dstPtr = make_cudaPitchedPtr(result, 5, 5, 4);
  down.extent = make_cudaExtent(2, 2, 2);
  OK(cudaMemcpy3D(&down));
  EXPECT(result[0][0][0] == source[1][2][1] && result[1][1][1] == source[2][3][2] && result[1][2][0] == 0);
}

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 100;
__global__ void sum_weights() { atomicAdd(&total, weights[threadIdx.x]); }

inline void symbols() {
  int value = 30;
  OK(cudaMemcpyToSymbol(weights, &value, sizeof value, 2 * sizeof(int)));
  sum_weights<<<1, 4>>>();
  OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
  EXPECT_EQ(value, 137);

  void* address = nullptr;
  size_t size = 0;
  OK(cudaGetSymbolAddress(&address, total));
  OK(cudaGetSymbolSize(&size, weights));
  EXPECT_EQ(fetch(static_cast<int*>(address)), 137);
  EXPECT_EQ(size, sizeof weights);
  EXPECT_EQ(cudaMemcpyToSymbol(weights, &value, sizeof value, sizeof weights), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyToSymbol(value, &value, sizeof value), cudaErrorInvalidSymbol);
  EXPECT_EQ(cudaMemcpyToSymbol(total, &value, 4, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
}

inline void reset_starts_afresh() {
  const cudaStream_t stream = new_stream();
  int* memory = on_device<int>();
  sum_weights<<<1, 4, 0, stream>>>();
  OK(cudaDeviceReset());
  EXPECT_EQ(cudaFree(memory), cudaErrorInvalidValue);
  sum_weights<<<1, 1>>>();
  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, total, sizeof value));
  EXPECT_EQ(value, 101);
}

inline cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

inline void pointer_attributes() {
  int *device = on_device<int>(4) + 1, *host = pinned<int>(), *managed = nullptr, plain = 0;
  OK(cudaMallocManaged(&managed, 4));
  EXPECT_EQ(attributes_of(device).type, cudaMemoryTypeDevice);
  EXPECT(attributes_of(device).devicePointer == device && attributes_of(device).hostPointer == nullptr);
  EXPECT_EQ(attributes_of(host).type, cudaMemoryTypeHost);
  EXPECT(attributes_of(host).devicePointer == host && attributes_of(host).hostPointer == host);
  EXPECT_EQ(attributes_of(managed).type, cudaMemoryTypeManaged);
  EXPECT_EQ(attributes_of(&plain).type, cudaMemoryTypeUnregistered);
  EXPECT_EQ(attributes_of(&plain).device, cudaInvalidDeviceId);
  unsigned flags = 0;
  OK(cudaHostGetFlags(&flags, host));
  EXPECT_EQ(flags, cudaHostAllocMapped);
}

inline void mapped_memory() {
  int* host = pinned<int>(32);
  host[5] = 1;
  add<<<1, 32>>>(host, 2);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(host[5], 3);

  std::vector<int> own(1000, 4);
  int* alias = nullptr;
  OK(cudaHostRegister(&own[3], 64 * sizeof(int), cudaHostRegisterMapped));
  EXPECT_EQ(cudaHostRegister(&own[4], sizeof(int), 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&alias, &own[4], 0));
  add<<<1, 32>>>(alias, 5);
  OK(cudaDeviceSynchronize());
  EXPECT(own[3] == 4 && own[4] == 9 && own[35] == 9 && own[36] == 4);
  OK(cudaHostUnregister(&own[3]));
  EXPECT_EQ(cudaHostUnregister(&own[3]), cudaErrorHostMemoryNotRegistered);
}

inline void managed_memory() {
  constexpr int count = 1 << 17;
  int* values = nullptr;
  OK(cudaMallocManaged(&values, count * sizeof(int)));
  std::iota(values, values + count, 0);
  // Two kernels at once, each on its half of one page.
  add<<<1, 32, 0, new_stream()>>>(values, 1000);
  add<<<1, 32, 0, new_stream()>>>(values + 32, 2000);
  add<<<count / 256, 256>>>(values, 1);
  OK(cudaDeviceSynchronize());
  EXPECT(values[0] == 1001 && values[32] == 2033 && values[count - 1] == count);

  values[1] = -5;
  add<<<1, 32>>>(values, 1);
  EXPECT_EQ(fetch(values + 1), -4);
  OK(cudaMemsetAsync(values, 0, sizeof(int)));
  add<<<1, 1>>>(values, 8);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(values[0], 8);
  OK(cudaFree(values));
}
