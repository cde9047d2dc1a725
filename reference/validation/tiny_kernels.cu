// Thousands of kernels that each take less than their launch, so the host sets the pace.
#include "common.h"

constexpr int count = 4096;

__global__ void decay(float* values, float rate) { values[own_index()] *= rate; }
__global__ void accumulate(float* sums, const float* values) { sums[own_index()] += values[own_index()]; }

int main() {
  float *values = device_floats(count), *sums = device_floats(count);
  scatter<<<count / block_size, block_size>>>(values, 1);
  CHECK(cudaMemset(sums, 0, count * sizeof(float)));
  for (int step = 0; step < 2500; ++step) {
    decay<<<count / block_size, block_size>>>(values, 0.999f);
    accumulate<<<count / block_size, block_size>>>(sums, values);
  }
  print_first("tiny kernels", sums);
}
