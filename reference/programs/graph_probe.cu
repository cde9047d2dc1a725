// Times graphs of empty kernels: what a launch costs the host, and how long it is until all have completed.
// Prints CSV, in microseconds. Each figure is the median of 21 launches.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void nothing() {}

double now() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Launch>
void report(const char* form, int chains, int kernels, cudaStream_t stream, Launch launch) {
  std::vector<double> call, whole;
  for (int i = 0; i < 21; ++i) {
    const double start = now();
    launch();
    call.push_back(now() - start);
    cudaStreamSynchronize(stream);
    whole.push_back(now() - start);
  }
  std::sort(call.begin(), call.end());
  std::sort(whole.begin(), whole.end());
  std::printf("%s,%d,%d,%.2f,%.2f\n", form, chains, kernels, call[10], whole[10]);
}

cudaGraphExec_t graph_of(int chains, int kernels) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphCreate(&graph, 0);
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(nothing), 1, 32};
  std::vector<cudaGraphNode_t> nodes(kernels);
  for (int i = 0; i < kernels; ++i) {
    const bool is_first = i < chains;
    cudaGraphAddKernelNode(&nodes[i], graph, is_first ? nullptr : &nodes[i - chains], is_first ? 0 : 1, &parameters);
  }
  cudaGraphInstantiate(&executable, graph, 0);
  return executable;
}

int main() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  std::puts("form,chains,kernels,call_us,whole_us");
  for (const int kernels : {1, 8, 100, 500}) {
    report("stream", 1, kernels, stream, [&] {
      for (int i = 0; i < kernels; ++i) nothing<<<1, 32, 0, stream>>>();
    });
    for (const int chains : {1, 4}) {
      if (chains > kernels) continue;
      const cudaGraphExec_t executable = graph_of(chains, kernels);
      report("graph", chains, kernels, stream, [&] { cudaGraphLaunch(executable, stream); });
    }
  }
  return cudaDeviceSynchronize();
}
