// Thrust, and CUB inside a graph. It has no cases, since its headers take long to compile.
#include <cub/device/device_scan.cuh>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "check.h"

int main() {
  constexpr int count = 30'000;
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = i * 7919 % 1000;
  thrust::device_vector<int> numbers(values.begin(), values.end());
  thrust::sort(numbers.begin(), numbers.end());
  std::sort(values.begin(), values.end());
  std::partial_sum(values.begin(), values.end(), values.begin());
  EXPECT_EQ(thrust::reduce(numbers.begin(), numbers.end()), values.back());

  int *data = numbers.data().get(), *sums = on_device<int>(count);
  const cudaStream_t stream = new_stream();
  size_t size = 0;
  void* scratch = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cub::DeviceScan::InclusiveSum(nullptr, size, data, sums, count));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&scratch, size, stream));
  OK(cub::DeviceScan::InclusiveSum(scratch, size, data, sums, count, stream));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphLaunch(executable, stream));

  std::vector<int> result(count);
  OK(cudaMemcpy(result.data(), sums, count * sizeof(int), cudaMemcpyDeviceToHost));
  EXPECT(result == values);
  return failures;
}
