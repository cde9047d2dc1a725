// With separate_library.cu: separable compilation, per-thread default streams and a managed variable.
#include <thread>

#include "check.h"

extern __device__ int scale;
extern __managed__ int result;
__device__ int scaled(int value);

static __global__ void compute(int value) { result += scaled(value); }

static void linked_device_code() {
  const int factor = 6;
  EXPECT_EQ(result, 1);
  result = 100;
  OK(cudaMemcpyToSymbol(scale, &factor, sizeof factor));
  compute<<<1, 1>>>(7);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(result, 142);

  int copied = 0;
  OK(cudaMemcpyFromSymbol(&copied, result, sizeof copied));
  EXPECT_EQ(copied, 142);
}

static void each_thread_has_a_default_stream() {
  unsigned long long here = 0, again = 0, there = 0, legacy = 0;
  OK(cudaStreamGetId(nullptr, &here));
  OK(cudaStreamGetId(cudaStreamPerThread, &again));
  OK(cudaStreamGetId(cudaStreamLegacy, &legacy));
  std::thread([&] { OK(cudaStreamGetId(nullptr, &there)); }).join();
  EXPECT(here == again && here != there && here != legacy);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  EXPECT_EQ(result, 1);
  OK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  compute<<<1, 1>>>(5);
  OK(cudaStreamEndCapture(nullptr, &graph));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  for (int i = 0; i < 2; ++i) OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaStreamSynchronize(nullptr));
  EXPECT_EQ(result, 21);
}

int main(int argc, char** argv) {
  return run_case(argc, argv, {CASE(linked_device_code), CASE(each_thread_has_a_default_stream)});
}
