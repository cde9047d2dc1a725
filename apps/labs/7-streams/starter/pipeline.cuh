#pragma once

/// Queues the harness's kernel on `stream`. It filters `count` samples in the GPU's memory, each by itself.
void launch_filter(double* samples, int count, cudaStream_t stream);

/// For `input` and `output`.
inline double* allocate_on_host(int count) { return new double[count]; }

/// Filters `input` into `output`, and returns when all of it is there. `on_gpu` has room for all samples.
inline void process(const double* input, double* output, double* on_gpu, int count) {
  cudaMemcpy(on_gpu, input, count * sizeof(double), cudaMemcpyHostToDevice);
  launch_filter(on_gpu, count, nullptr);
  cudaMemcpy(output, on_gpu, count * sizeof(double), cudaMemcpyDeviceToHost);
}
