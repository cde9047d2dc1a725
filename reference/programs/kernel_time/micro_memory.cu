// Microbenchmarks of the whole card: starting blocks, the L2 cache, DRAM and global atomics. Sizes in names are MiB.
#include "timing.h"

__global__ void nothing() {}

template <class T>
__global__ void copy(const T* in, T* out) { out[thread_number()] = in[thread_number()]; }

__global__ void read_wide(const float4* in, float* out) {
  const float4 value = in[thread_number()];
  if (value.x + value.y + value.z + value.w == 1) *out = 1;
}

__global__ void write_wide(float4* out) { out[thread_number()] = {1, 2, 3, 4}; }

/// Each thread goes to four places. A stride of 0 means random ones.
__device__ unsigned place_of(int turn, unsigned stride, unsigned words) {
  const unsigned number = thread_number() + turn * gridDim.x * blockDim.x;
  return (stride == 0 ? scrambled(number) : number * stride) & (words - 1);
}

__global__ void read_apart(const float* in, float* out, unsigned stride, unsigned words) {
  float sum = 0;
  for (int turn = 0; turn < 4; ++turn) sum += in[place_of(turn, stride, words)];
  if (sum == 1) *out = 1;
}

__global__ void write_apart(float* out, unsigned stride, unsigned words) {
  for (int turn = 0; turn < 4; ++turn) out[place_of(turn, stride, words)] = turn;
}

/// Every block reads the same `count` vectors, past the L1 cache or through it.
template <bool PastL1>
__global__ void read_again(const float4* in, float* out, int count, int rounds) {
  float sum = 0;
#pragma unroll 4
  for (int round = 0; round < rounds; ++round) {
    const float4* place = in + (threadIdx.x + (round + blockIdx.x * 7) * blockDim.x) % count;
    const float4 value = PastL1 ? __ldcg(place) : *place;
    sum += value.x + value.y + value.z + value.w;
  }
  if (sum == 1) *out = 1;
}

/// Memory holds zeros, so each load waits for the one before.
__global__ void chase(const unsigned* zeros, unsigned* out, unsigned words, int rounds) {
  unsigned at = blockIdx.x * rounds * 64;
  for (int round = 0; round < rounds; ++round) at = (at + 64 + zeros[at + threadIdx.x]) & (words - 1);
  out[blockIdx.x] = at;
}

__global__ void chase_atomic(unsigned* zeros, int rounds) {
  unsigned at = threadIdx.x;
  for (int round = 0; round < rounds; ++round) at += atomicAdd(zeros + at, 0);
  zeros[64] = at;
}

__global__ void fence(unsigned* out, int rounds) {
  for (int round = 0; round < rounds; ++round) out[threadIdx.x] = round, __threadfence();
}

template <class T, bool Returns>
__global__ void update(T* bins, unsigned places, unsigned stride, bool random) {
  const unsigned place = ((random ? scrambled(thread_number()) : thread_number()) & (places - 1)) * stride;
  const T old = atomicAdd(bins + place, T(1));
  if (Returns && old == T(-7)) bins[1] = 0;
}

template <class T>
__global__ void add_to_one(T* total) { atomicAdd(total, T(threadIdx.x)); }
__global__ void raise_one(int* most) { atomicMax(most, thread_number()); }

int main(int argc, char** argv) {
  read_arguments(argc, argv);
  constexpr int mebi = 1 << 20;
  const Buffer<float> a(64 * mebi), b(32 * mebi);
  float4 *wide_a = (float4*)a.data, *wide_b = (float4*)b.data;
  unsigned *zeros = (unsigned*)a.data, *counts = (unsigned*)b.data;

  for (int blocks : {1, 1024, 4096}) time_kernel(named("blocks_of_256", blocks), [&] { nothing<<<blocks, 256>>>(); });
  for (int threads : {32, 256, 512, 1024}) time_kernel(named("32768_blocks_of", threads), [&] { nothing<<<32768, threads>>>(); });
  for (int size : {4, 16, 24, 32, 40, 48, 64, 128}) {
    time_kernel(named("read", size), [&] { read_wide<<<size * 256, 256>>>(wide_a, b.data); });
    time_kernel(named("write", size), [&] { write_wide<<<size * 256, 256>>>(wide_b); });
    time_kernel(named("copy16", size), [&] { copy<<<size * 128, 256>>>(wide_a, wide_b); });
    time_kernel(named("copy4", size), [&] { copy<<<size * 512, 256>>>(a.data, b.data); });
  }
  for (int size : {8, 64}) {
    for (int threads : {64, 128, 1024}) {
      time_kernel(named(named("copy4", size) + "_threads", threads), [&] { copy<<<size * mebi / 8 / threads, threads>>>(a.data, b.data); });
    }
    for (int shared : {24, 48}) {
      time_kernel(named(named("copy16", size) + "_shared_kib", shared), [&] { copy<<<size * 256, 128, shared * 1024>>>(wide_a, wide_b); });
    }
  }
  for (int size : {8, 128}) {
    for (int stride : {0, 2, 4, 8, 16, 32, 33, 1025}) {
      const unsigned words = size * mebi / 4, blocks = size == 8 ? 1024 : std::max(1024u, words / std::max(stride, 1) / 1024 * (stride > 0));
      time_kernel(named(named("read", size) + "_stride", stride), [&] { read_apart<<<blocks, 256>>>(a.data, b.data, stride, words); });
      time_kernel(named(named("write", size) + "_stride", stride), [&] { write_apart<<<blocks, 256>>>(b.data, stride, words); });
    }
  }
  for (int size : {1, 16, 32, 64}) {
    time_kernel(named("read_random", size), [&] { read_apart<<<4096, 256>>>(a.data, b.data, 0, size * mebi / 4); });
    time_kernel(named("write_random", size), [&] { write_apart<<<4096, 256>>>(b.data, 0, size * mebi / 4); });
  }
  for (int blocks : {1, 32, 132, 264}) {
    time_kernel(named("l2_blocks", blocks), [&] { read_again<true><<<blocks, 1024>>>(wide_a, b.data, mebi / 2, 64); });
  }
  for (int size : {64, 192, 320}) {
    time_kernel(named("l1_kib", size), [&] { read_again<false><<<132, 1024>>>(wide_a, b.data, size * 64, 128); });
  }
  time_kernel("chase_l1", [&] { chase<<<1, 32>>>(zeros, counts, 1024, 1024); });
  time_kernel("chase_l2", [&] { chase<<<1, 32>>>(zeros, counts, mebi, 512); });
  for (int blocks : {1024, 4096}) time_kernel(named("chase_dram", blocks), [&] { chase<<<blocks, 32>>>(zeros, counts, 64 * mebi, mebi / blocks); });
  time_kernel("chase_atomic", [&] { chase_atomic<<<1, 32>>>(zeros + 63 * mebi, 256); });
  time_kernel("fence", [&] { fence<<<1, 32>>>(counts, 128); });

  for (int places : {1, 8, 32, 256, 1024, 4096, 65536, mebi}) {
    time_kernel(named("add_random", places), [&] { update<unsigned, false><<<places < 256 ? 256 : 4096, 256>>>(counts, places, 1, true); });
    time_kernel(named("add_float_random", places), [&] { update<float, false><<<places < 256 ? 256 : 4096, 256>>>(b.data, places, 1, true); });
  }
  for (int places : {32, 256, mebi}) {
    time_kernel(named("add_in_order", places), [&] { update<unsigned, false><<<4096, 256>>>(counts, places, 1, false); });
    time_kernel(named("add_float_in_order", places), [&] { update<float, false><<<4096, 256>>>(b.data, places, 1, false); });
  }
  for (int stride : {8, 32, 256}) time_kernel(named("add_16_apart", stride), [&] { update<unsigned, false><<<1024, 256>>>(counts, 16, stride, true); });
  for (int places : {256, 65536}) {
    time_kernel(named("add_returning", places), [&] { update<unsigned, true><<<4096, 256>>>(counts, places, 1, true); });
    time_kernel(named("add_double", places), [&] { update<double, false><<<4096, 256>>>((double*)b.data, places, 1, true); });
  }
  time_kernel("one_integer", [&] { add_to_one<<<4096, 256>>>(counts); });
  time_kernel("one_wide_integer", [&] { add_to_one<<<256, 256>>>((unsigned long long*)counts); });
  time_kernel("one_float", [&] { add_to_one<<<256, 256>>>(b.data); });
  time_kernel("one_double", [&] { add_to_one<<<256, 256>>>((double*)b.data); });
  time_kernel("one_maximum", [&] { raise_one<<<4096, 256>>>((int*)counts); });
}
