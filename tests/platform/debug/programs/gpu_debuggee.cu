#include <cstdio>

int* numbers = nullptr;

__global__ void square(int* values) { values[threadIdx.x] = threadIdx.x * threadIdx.x; }

__attribute__((noipa)) void kernel_done() {}

int main() {
  int results[8];
  cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
  cudaMalloc(&numbers, sizeof results);
  square<<<1, 8>>>(numbers);
  cudaDeviceSynchronize();
  kernel_done();
  cudaMemcpy(results, numbers, sizeof results, cudaMemcpyDeviceToHost);
  std::printf("%d %d\n", results[2], results[7]);
}
