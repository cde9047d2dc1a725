// Code as it is first written: each batch allocates, copies from pageable memory, computes, copies back and frees.
#include "common.h"

constexpr int most = 1 << 22;

__global__ void smooth(float* output, const float* input, int count) {
  float sum = 0;
  for (int tap = 0; tap < 64; ++tap) sum += input[(own_index() + tap) % count];
  output[own_index()] = sum / 64;
}

int main() {
  float *input = new float[most], *output = new float[most];
  for (int index = 0; index < most; ++index) input[index] = output[index] = 1;

  for (int batch = 0; batch < 16; ++batch) {
    const int count = most >> (batch % 4 * 2);  // 16 MiB down to 256 KiB
    float *raw = device_floats(count), *smoothed = device_floats(count);
    CHECK(cudaMemcpy(raw, input, count * sizeof(float), cudaMemcpyHostToDevice));
    smooth<<<count / block_size, block_size>>>(smoothed, raw, count);
    CHECK(cudaMemcpy(output, smoothed, count * sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(raw));
    CHECK(cudaFree(smoothed));
  }
  std::printf("batches: %g\n", output[0]);
}
