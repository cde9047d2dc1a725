// Each round forks into three narrow kernels of different lengths, on streams that events tie together, and joins them.
#include "common.h"

constexpr int count = 32 * block_size, branches = 3;

__global__ void orbit(float* output, const float* input, int turns) {
  float value = input[own_index()];
  for (int turn = 0; turn < turns; ++turn) value = 3.7f * value * (1 - value);
  output[own_index()] = value;
}

__global__ void average(float* state, const float* parts) {
  state[own_index()] = (parts[own_index()] + parts[count + own_index()] + parts[2 * count + own_index()]) / branches;
}

int main() {
  float *state = device_floats(count), *parts = device_floats(branches * count);
  cudaStream_t trunk, streams[branches];
  cudaEvent_t forked, joined[branches];
  CHECK(cudaStreamCreate(&trunk));
  CHECK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
  for (cudaEvent_t& event : joined) CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));

  scatter<<<count / block_size, block_size, 0, trunk>>>(state, 1);
  for (int round = 0; round < 200; ++round) {
    CHECK(cudaEventRecord(forked, trunk));
    for (int branch = 0; branch < branches; ++branch) {
      CHECK(cudaStreamWaitEvent(streams[branch], forked));
      orbit<<<count / block_size, block_size, 0, streams[branch]>>>(parts + branch * count, state, 4000 << branch);
      CHECK(cudaEventRecord(joined[branch], streams[branch]));
    }
    for (cudaEvent_t event : joined) CHECK(cudaStreamWaitEvent(trunk, event));
    average<<<count / block_size, block_size, 0, trunk>>>(state, parts);
  }
  print_first("fork and join", state);
}
