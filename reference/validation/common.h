// What the validation programs share. They make their data on the device and read little back, so that their
// recordings are small.
#pragma once
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                      \
  if (const cudaError_t status = (call)) {                               \
    std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
    std::exit(1);                                                        \
  }

constexpr int block_size = 256;

__device__ inline int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Numbers from 0 to 1 that look random.
__global__ void scatter(float* values, unsigned seed) {
  unsigned bits = (own_index() + seed) * 2654435761u;
  bits = (bits ^ bits >> 15) * 2246822519u;
  values[own_index()] = (bits >> 8) / 16777216.0f;
}

inline float* device_floats(size_t count) {
  float* values;
  CHECK(cudaMalloc(&values, count * sizeof(float)));
  return values;
}

inline void print_first(const char* name, const float* values) {
  float first;
  CHECK(cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost));
  CHECK(cudaGetLastError());
  std::printf("%s: %g\n", name, first);
}

inline int argument(int argc, char** argv, int otherwise) { return argc > 1 ? std::atoi(argv[1]) : otherwise; }
