#pragma once

#include <algorithm>

/// Queues the harness's kernel on `stream`. It filters `count` samples in the GPU's memory, each by itself.
void launch_filter(double* samples, int count, cudaStream_t stream);

/// Pinned, so that a copy engine can reach it with no help from the CPU.
inline double* allocate_on_host(int count) {
  double* samples = nullptr;
  cudaMallocHost(&samples, count * sizeof(double));
  return samples;
}

/// While one chunk is filtered, the next goes up and the last comes down.
inline void process(const double* input, double* output, double* on_gpu, int count) {
  constexpr int chunks = 8;
  const int chunk_size = (count + chunks - 1) / chunks;
  cudaStream_t streams[chunks];
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const int first = chunk * chunk_size;
    const int size = std::min(chunk_size, count - first);
    cudaStreamCreate(&streams[chunk]);
    cudaMemcpyAsync(on_gpu + first, input + first, size * sizeof(double), cudaMemcpyHostToDevice, streams[chunk]);
    launch_filter(on_gpu + first, size, streams[chunk]);
    cudaMemcpyAsync(output + first, on_gpu + first, size * sizeof(double), cudaMemcpyDeviceToHost, streams[chunk]);
  }
  cudaDeviceSynchronize();
  for (const cudaStream_t stream : streams) cudaStreamDestroy(stream);
}
