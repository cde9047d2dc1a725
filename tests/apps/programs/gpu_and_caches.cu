// Reads a buffer before and after the GPU has copied from it and into it. Prints the nanoseconds of a line each time.
#include <chrono>
#include <cstdio>

constexpr int lines = 256;
alignas(64) volatile char buffer[lines][64];

void read_buffer() {
  const auto start = std::chrono::steady_clock::now();
  for (const auto& line : buffer) static_cast<void>(line[0] + 0);
  std::printf("%ld ", (std::chrono::steady_clock::now() - start).count() / lines);
}

int main() {
  void* host = const_cast<char*>(buffer[0]);
  void* device = nullptr;
  cudaMalloc(&device, sizeof buffer);
  cudaHostRegister(host, sizeof buffer, cudaHostRegisterDefault);
  read_buffer();
  cudaMemcpy(device, host, sizeof buffer, cudaMemcpyHostToDevice);
  read_buffer();
  cudaMemcpy(host, device, sizeof buffer, cudaMemcpyDeviceToHost);
  read_buffer();
}
