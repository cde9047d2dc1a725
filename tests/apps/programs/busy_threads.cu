// Three threads use the GPU at once, each in its own way, so that what the back end sees depends on the timing.
// The argument changes the input.
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

constexpr int count = 2048, rounds = 6;

struct Square {
  __device__ unsigned operator()(unsigned value) const { return value * value + 1; }
};

__managed__ unsigned launches = 100;

template <class Function>
__global__ void apply(unsigned* values, Function function, int repeats) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  for (int repeat = 0; repeat < repeats; ++repeat) values[index] = function(values[index]);
  if (index == 0) atomicAdd(&launches, 1);
}

__global__ void greet(const unsigned* values) { printf("the GPU sees %u\n", values[0]); }

unsigned sum(const unsigned* values) {
  unsigned total = 0;
  for (int index = 0; index < count; ++index) total += values[index];
  return total;
}

void fill(unsigned* values, unsigned start) {
  for (int index = 0; index < count; ++index) values[index] = start + index;
}

unsigned with_managed_memory(cudaStream_t stream, unsigned input) {
  unsigned* values = nullptr;
  cudaMallocManaged(&values, count * sizeof *values);
  unsigned total = 0;
  for (int round = 0; round < rounds; ++round) {
    fill(values, input + total);
    apply<<<count / 256, 256, 0, stream>>>(values, Square{}, 3);
    cudaStreamSynchronize(stream);
    total = sum(values);
  }
  return total;
}

unsigned with_pooled_memory(cudaStream_t stream) {
  unsigned* host = nullptr;
  cudaMallocHost(&host, count * sizeof *host);
  fill(host, 7);
  for (int round = 0; round < rounds; ++round) {
    unsigned* values = nullptr;
    cudaMallocAsync(&values, count * sizeof *values + 512 * round, stream);
    cudaMemcpyAsync(values, host, count * sizeof *host, cudaMemcpyDefault, stream);
    apply<<<count / 256, 256, 0, stream>>>(values, Square{}, 40);
    cudaMemcpyAsync(host, values, count * sizeof *host, cudaMemcpyDefault, stream);
    cudaFreeAsync(values, stream);
  }
  while (cudaStreamQuery(stream) == cudaErrorNotReady) std::this_thread::yield();
  return sum(host);
}

unsigned with_pitched_memory(cudaStream_t stream) {
  static unsigned host[count];
  constexpr size_t width = 100, height = 16;
  unsigned* values = nullptr;
  size_t pitch = 0;
  cudaMallocPitch(&values, &pitch, width, height);
  cudaMemset2DAsync(values, pitch, 3, width, height, stream);
  apply<<<1, 256, 0, stream>>>(values, Square{}, 2);
  greet<<<1, 1, 0, stream>>>(values);
  cudaMemcpy2DAsync(host, width, values, pitch, width, height, cudaMemcpyDefault, stream);
  cudaStreamSynchronize(stream);
  return sum(host);
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  return stream;
}

}  // namespace

int main(int argc, char** argv) {
  const unsigned input = argc > 1 ? std::atoi(argv[1]) : 1;
  unsigned managed = 0, pooled = 0;
  std::thread first([&] { managed = with_managed_memory(new_stream(), input); });
  std::thread second([&] { pooled = with_pooled_memory(new_stream()); });
  const unsigned pitched = with_pitched_memory(new_stream());
  first.join();
  second.join();
  const cudaError_t status = cudaDeviceSynchronize();
  std::printf("%u %u %u after %u launches\n", managed, pooled, pitched, launches - 100);
  return status == cudaSuccess ? 0 : 1;
}
