// The harness: main.cu scramble|matrix|offload|yardstick. It moves the data, and your code launches the kernels.
#include <chrono>
#include <cstring>

#include "kernels.cuh"
#include "problem.h"

namespace {

using problem::Words;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA says: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

/// A copy of some words in the GPU's memory. The launch changes it, and it comes back.
class OnGpu {
 public:
  explicit OnGpu(std::size_t count) : bytes_(count * sizeof(std::uint32_t)) { check(cudaMalloc(&words_, bytes_)); }

  template <class Launch>
  void process(Words& words, Launch launch) {
    check(cudaMemcpy(words_, words.data(), bytes_, cudaMemcpyHostToDevice));
    launch(words_);
    check(cudaGetLastError());
    check(cudaMemcpy(words.data(), words_, bytes_, cudaMemcpyDeviceToHost));
  }

 private:
  std::size_t bytes_;
  std::uint32_t* words_ = nullptr;
};

/// As little as a kernel can do that reads and writes each word.
__global__ void yardstick(std::uint32_t* words) { words[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

template <class Work>
double microseconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

void compare_cpu_and_gpu(std::uint64_t seed) {
  Words on_cpu, on_gpu;
  for (int step = 0; step < problem::sizes; ++step) {
    const int count = problem::size_at(step, seed);
    on_cpu = on_gpu = problem::random_words(count, seed);
    OnGpu gpu(count);
    const double cpu_time = microseconds_of([&] { on_cpu = problem::scrambled(std::move(on_cpu)); });
    const double gpu_time =
        microseconds_of([&] { gpu.process(on_gpu, [&](std::uint32_t* words) { launch_scramble(words, count); }); });
    std::printf("for %d words: CPU %.1f us, GPU %.1f us, you choose the %s\n", count, cpu_time, gpu_time,
                is_worth_offloading(count) ? "GPU" : "CPU");
  }
  harness::print_answer(problem::answer_of(on_gpu), seed, [&] { return problem::answer_of(on_cpu); });
}

template <class Launch, class Reference>
void run(int count, std::uint64_t seed, Launch launch, Reference reference) {
  Words words = problem::random_words(count, seed);
  OnGpu(count).process(words, launch);
  harness::print_answer(problem::answer_of(words), seed,
                        [&] { return problem::answer_of(reference(problem::random_words(count, seed))); });
}

}  // namespace

int main(int argc, char** argv) {
  using problem::columns, problem::rows;
  const auto is = [&](const char* word) { return argc > 1 && std::strcmp(argv[1], word) == 0; };
  const std::uint64_t seed = harness::seed_from(argc, argv, 2);
  if (is("scramble")) {
    const int count = problem::word_count(seed);
    const auto launch = [&](std::uint32_t* words) { launch_scramble(words, count); };
    run(count, seed, launch, problem::scrambled);
  } else if (is("matrix")) {
    const auto launch = [](std::uint32_t* matrix) { launch_add_row_numbers(matrix, rows, columns); };
    run(rows * columns, seed, launch, problem::with_row_numbers_added);
  } else if (is("yardstick")) {
    Words words(rows * columns);
    OnGpu(words.size()).process(words, [](std::uint32_t* matrix) { yardstick<<<rows * columns / 256, 256>>>(matrix); });
  } else if (is("offload")) {
    compare_cpu_and_gpu(seed);
  } else {
    std::fputs("The argument is: scramble|matrix|offload|yardstick\n", stderr);
    return 2;
  }
}
