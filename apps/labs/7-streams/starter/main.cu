// The harness: main.cu [mine|in-turn]. With in-turn it does the three steps one after the other, from pinned memory.
#include <chrono>
#include <cstring>

#include "pipeline.cuh"
#include "problem.h"

namespace {

__global__ void filter_samples(double* samples, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) samples[index] = problem::filter(samples[index]);
}

double* allocate_pinned(int count) {
  double* samples = nullptr;
  cudaMallocHost(&samples, count * sizeof(double));
  return samples;
}

void process_in_turn(const double* input, double* output, double* on_gpu, int count) {
  cudaMemcpy(on_gpu, input, count * sizeof(double), cudaMemcpyHostToDevice);
  launch_filter(on_gpu, count, nullptr);
  cudaMemcpy(output, on_gpu, count * sizeof(double), cudaMemcpyDeviceToHost);
}

}  // namespace

void launch_filter(double* samples, int count, cudaStream_t stream) {
  filter_samples<<<(count + 127) / 128, 128, 0, stream>>>(samples, count);
}

int main(int argc, char** argv) {
  const bool in_turn = argc > 1 && std::strcmp(argv[1], "in-turn") == 0;
  const std::uint64_t seed = harness::seed_from(argc, argv, 2);
  const int count = problem::sample_count(seed);
  const auto allocate = in_turn ? allocate_pinned : allocate_on_host;
  double* input = allocate(count);
  double* output = allocate(count);
  double* on_gpu = nullptr;
  cudaMalloc(&on_gpu, count * sizeof(double));
  problem::fill(input, count, seed);

  const auto start = std::chrono::steady_clock::now();
  (in_turn ? process_in_turn : process)(input, output, on_gpu, count);
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  const bool has_ended =
      cudaStreamQuery(nullptr) == cudaSuccess && output[count - 1] == problem::filter(input[count - 1]);

  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess && status != cudaErrorNotReady) {
    std::fprintf(stderr, "CUDA says: %s\n", cudaGetErrorString(status));
    return 1;
  }
  harness::print_answer(has_ended ? problem::answer_of(output, count) : 0, seed,
                        [&] { return problem::right_answer(seed); });
  std::printf("microseconds: %.0f\n", taken.count());
}
