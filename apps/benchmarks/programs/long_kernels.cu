// Launches kernels of a given length back to back: long_kernels MICROSECONDS COUNT
// It prints a line before and after, so that whoever reads them can time the launches alone.
#include <cstdio>
#include <cstdlib>

__device__ unsigned long long nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void take_time(unsigned long long length) {
  for (const unsigned long long start = nanoseconds(); nanoseconds() - start < length;) {
  }
}

void launch_and_say(int microseconds, int count, const char* word) {
  for (int launch = 0; launch < count; ++launch) take_time<<<128, 128>>>(1000ULL * microseconds);
  if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
  std::puts(word);
  std::fflush(stdout);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  launch_and_say(std::atoi(argv[1]), 10, "warm");
  launch_and_say(std::atoi(argv[1]), std::atoi(argv[2]), "done");
}
