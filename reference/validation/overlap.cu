// Chunks of pinned memory go up, through a kernel and down again, on four streams, so that all three overlap.
#include "common.h"

constexpr int chunk = 1 << 20, chunks = 32, stream_count = 4;

__global__ void iterate(float* values) {
  float value = values[own_index()];
  for (int round = 0; round < 2000; ++round) value = value * 0.999f + 0.5f;
  values[own_index()] = value;
}

int main() {
  constexpr size_t bytes = chunk * sizeof(float);
  float *input, *output, *device = device_floats(stream_count * chunk);
  CHECK(cudaMallocHost(&input, stream_count * bytes));
  CHECK(cudaMallocHost(&output, stream_count * bytes));
  for (int index = 0; index < stream_count * chunk; ++index) input[index] = 1;
  cudaStream_t streams[stream_count];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  for (int number = 0; number < chunks; ++number) {
    const int lane = number % stream_count, at = lane * chunk;
    CHECK(cudaMemcpyAsync(device + at, input + at, bytes, cudaMemcpyHostToDevice, streams[lane]));
    iterate<<<chunk / block_size, block_size, 0, streams[lane]>>>(device + at);
    CHECK(cudaMemcpyAsync(output + at, device + at, bytes, cudaMemcpyDeviceToHost, streams[lane]));
  }
  CHECK(cudaDeviceSynchronize());
  std::printf("overlap: %g\n", output[0]);
}
