// Ways for a tenant to use a GPU, well and badly.
#include <unistd.h>

#include <cstdio>

#include "cases.h"

__global__ void chain(unsigned* values, int rounds) {
  unsigned value = values[threadIdx.x];
  for (int round = 0; round < rounds; ++round) value = value * value + 1664525u;
  values[threadIdx.x] = value;
}

__global__ void scribble(int* values, size_t index) { values[index + threadIdx.x] = 1; }

/// It counts its rounds, or the cpu back end would see that it never ends, and stop it at once.
__global__ void wait_for_ever(volatile unsigned* words) {
  while (words[0] == 0) words[1] = words[1] + 1;
}

template <class Value>
Value* zeros(size_t count) {
  Value* values = nullptr;
  REQUIRE(cudaMalloc(&values, count * sizeof(Value)) == cudaSuccess);
  REQUIRE(cudaMemset(values, 0, count * sizeof(Value)) == cudaSuccess);
  return values;
}

void mark_started() { std::fclose(std::fopen("started", "w")); }

void compute() {
  constexpr int launches = 8, rounds = 200'000;
  unsigned* values = zeros<unsigned>(32);
  for (int launch = 0; launch < launches; ++launch) chain<<<1, 32>>>(values, rounds);
  unsigned result = 0;
  REQUIRE(cudaMemcpy(&result, values + 31, sizeof result, cudaMemcpyDeviceToHost) == cudaSuccess);
  std::printf("%u\n", result);
}

void compute_blocking() {
  REQUIRE(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync) == cudaSuccess);
  compute();
}

void sleep_often() {
  REQUIRE(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync) == cudaSuccess);
  char* bytes = zeros<char>(1);
  for (int round = 0; round < 5000; ++round) {
    cudaMemsetAsync(bytes, round, 1);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  }
}

void compute_later() {
  usleep(1000);
  compute();
}

void bad_access() {
  scribble<<<1, 32>>>(zeros<int>(32), size_t{1} << 32);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

void endless_kernel() {
  unsigned* words = zeros<unsigned>(2);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  mark_started();
  wait_for_ever<<<1, 1>>>(words);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

void hold_50_gib() {
  void* memory = nullptr;
  std::puts(cudaGetErrorName(cudaMalloc(&memory, size_t{50} << 30)));
  usleep(10'000);
}

/// The stream waits for a host function that never returns.
void stuck_behind_the_host() {
  REQUIRE(cudaLaunchHostFunc(
              nullptr, [](void*) { pause(); }, nullptr) == cudaSuccess);
  cudaDeviceSynchronize();
}

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(compute), CASE(compute_blocking), CASE(compute_later), CASE(bad_access), CASE(endless_kernel),
                   CASE(sleep_often), CASE(hold_50_gib), CASE(stuck_behind_the_host)});
}
