// Kernels with a beginner's mistakes, each marked with its case's name, and correct ones that look much like them.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>

#include "cases.h"

namespace groups = cooperative_groups;

constexpr int threads = 128;

template <class Value>
Value* fresh(size_t count) {
  Value* values = nullptr;
  REQUIRE(cudaMalloc(&values, count * sizeof(Value)) == cudaSuccess);
  return values;
}

template <class Value>
Value fetched(const Value* place) {
  Value value;
  REQUIRE(cudaMemcpy(&value, place, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess);
  return value;
}

__global__ void reverse(int* out, int waiting) {
  __shared__ int staged[threads];
  staged[threadIdx.x] = threadIdx.x;  // race
  if (threadIdx.x < waiting) {
    __syncthreads();  // divergent_barrier
  }
  out[threadIdx.x] = staged[threads - 1 - threadIdx.x];
}

__global__ void twice(int* values, int skipped_bytes) {
  int* place = reinterpret_cast<int*>(reinterpret_cast<char*>(values) + skipped_bytes) + threadIdx.x;
  *place *= 2;  // uninitialized overrun misaligned
}

void race() { reverse<<<1, threads>>>(fresh<int>(threads), 0); }
void divergent_barrier() { reverse<<<1, threads>>>(fresh<int>(threads), 16); }
void uninitialized() { twice<<<1, threads>>>(fresh<int>(threads), 0); }
void overrun() { twice<<<1, threads>>>(fresh<int>(threads), 4); }
void misaligned() { twice<<<1, 1>>>(fresh<int>(threads), 2); }

struct Padded {
  char tag;
  double weight;
  short count;
};

__global__ void make_records(Padded* records) {
  Padded& record = records[threadIdx.x];
  record.tag = 'a', record.weight = threadIdx.x, record.count = 1;
}

__global__ void reverse_records(const Padded* in, Padded* out, int count) {
  __shared__ Padded staged[threads];
  if (threadIdx.x >= count) return;
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = staged[count - 1 - threadIdx.x];
}

__global__ void sum_by_warps(const int* in, int* total) {
  __shared__ int partial[threads];
  const int lane = threadIdx.x % 32;
  partial[threadIdx.x] = in[threadIdx.x] + 1;
  for (int step = 16; step > 0; step /= 2) {
    __syncwarp();
    if (lane < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (lane == 0) atomicAdd(total, partial[threadIdx.x]);
}

/// Each round, every block takes over the sum of the next one's values.
__global__ void pass_round(__half* values, int rounds) {
  __shared__ groups::block_tile_memory<threads> scratch;
  const auto all = groups::tiled_partition<threads>(groups::this_thread_block(scratch));
  const groups::grid_group grid = groups::this_grid();
  values[grid.thread_rank()] = blockIdx.x;
  for (int round = 0; round < rounds; ++round) {
    grid.sync();
    const float next = values[(grid.thread_rank() + threads) % grid.size()];
    const float sum = groups::reduce(all, next, groups::plus<float>());
    grid.sync();
    values[grid.thread_rank()] = __half(sum / threads) + __half(1);
  }
}

void correct() {
  Padded *records = fresh<Padded>(threads), *reversed = fresh<Padded>(threads);
  make_records<<<1, threads>>>(records);
  reverse_records<<<1, threads>>>(records, reversed, 100);
  REQUIRE(fetched(reversed).weight == 99);

  int *managed = nullptr, *mapped = nullptr;
  REQUIRE(cudaMallocManaged(&managed, threads * sizeof(int)) == cudaSuccess);
  REQUIRE(cudaHostAlloc(&mapped, sizeof(int), cudaHostAllocMapped) == cudaSuccess);
  for (int index = 0; index < threads; ++index) managed[index] = 0;
  *mapped = 0;
  sum_by_warps<<<1, threads>>>(managed, mapped);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess && *mapped == threads);

  int blocks = 20, rounds = 5;
  __half* values = fresh<__half>(blocks * threads);
  void* arguments[] = {&values, &rounds};
  REQUIRE(cudaLaunchCooperativeKernel(pass_round, blocks, threads, arguments) == cudaSuccess);
  REQUIRE(__half2float(fetched(values)) == 2 * rounds);
}

int main(int argc, char** argv) {
  const int code = run_case(
      argc, argv,
      {CASE(race), CASE(divergent_barrier), CASE(uninitialized), CASE(overrun), CASE(misaligned), CASE(correct)});
  cudaDeviceSynchronize();
  return code;
}
