// Microbenchmarks of one SM: its pipelines, shared memory and L1 cache. A rate_ row has 32 warps with four
// independent chains each, and a chain_ row has one warp with one chain.
#include <cuda_fp16.h>

#include "timing.h"

template <class T, int Chains, class Step>
__global__ void repeat(T* out, T a, T b, int rounds, Step step) {
  T x[Chains];
  for (int chain = 0; chain < Chains; ++chain) x[chain] = T(threadIdx.x + chain + 1);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 16; ++i) x[i % Chains] = step(x[i % Chains], a, b);
  }
  for (int chain = 1; chain < Chains; ++chain) x[0] += x[chain];
  out[threadIdx.x] = x[0];
}

template <class T, class Step>
void time_step(const std::string& name, int rounds, T a, T b, Step step) {
  const Buffer<T> out(1024);
  time_kernel("rate_" + name, [&] { repeat<T, 4><<<1, 1024>>>(out.data, a, b, rounds, step); });
  time_kernel("chain_" + name, [&] { repeat<T, 1><<<1, 32>>>(out.data, a, b, rounds * 2, step); });
}

#define STEP(name, T, expression) \
  struct name { __device__ T operator()(T x, T a, T b) const { return expression; } }
using u64 = unsigned long long;
STEP(Fma32, float, fmaf(x, a, b));
STEP(Fma64, double, fma(x, a, b));
STEP(MinAdd32, float, fminf(x + a, b));
STEP(Select32, float, x > b ? x * a : x + a);
STEP(Multiply, unsigned, x * x + b);
STEP(MultiplyHigh, unsigned, __umulhi(x, a) ^ b);
STEP(ShiftXor, unsigned, x ^ x >> a);
STEP(AddXor, unsigned, (x + a) ^ b);
STEP(Multiply64, u64, x * x + b);
STEP(ShiftXor64, u64, x ^ x << 13);
STEP(CountBits, unsigned, __popc(x) + a);
STEP(Divide, unsigned, b / (x | 1) + a);
STEP(Remainder, int, (x + b) % a);
STEP(Remainder64, u64, (x + b) % a);
STEP(NarrowRemainder64, u64, (x + b) % a);
STEP(Convert, float, float(int(x * a)));
STEP(Widen, float, float(double(x) * 1.0001));
STEP(Divide32, float, a / x + b);
STEP(Root32, float, sqrtf(x) + b);
STEP(InverseRoot32, float, rsqrtf(x) + b);
STEP(FastExp, float, __expf(-x));
STEP(FastSine, float, __sinf(x) + b);
STEP(Exp32, float, expf(-x));
STEP(Log32, float, logf(x) + b);
STEP(Sine32, float, sinf(x) + b);
STEP(Power32, float, powf(x, a) + b);
STEP(Divide64, double, a / x + b);
STEP(Root64, double, sqrt(x) + b);
STEP(Exp64, double, exp(-x * a));
STEP(Shuffle, unsigned, __shfl_xor_sync(~0u, x, 1) + a);
STEP(Ballot, unsigned, __ballot_sync(~0u, x & a) + threadIdx.x);
STEP(Barrier, unsigned, (__syncthreads(), x * x + a));

__device__ float total(float x) { return x; }
__device__ float total(float2 x) { return x.x + x.y; }
__device__ float total(float4 x) { return x.x + x.y + x.z + x.w; }

/// Lanes lie `stride` elements apart, in groups of `same` that want the same element.
template <class T, bool Shared>
__global__ void load_pattern(const T* in, float* out, int stride, int same, int rounds) {
  __shared__ T tile[2048];
  if (Shared) tile[threadIdx.x] = tile[threadIdx.x + 1024] = in[threadIdx.x];
  __syncthreads();
  const T* mine = (Shared ? tile : in) + threadIdx.x % 32 / same * stride;
  float sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 8; ++i) sum += total(mine[(round & 1) * 32 + i * 64]);
  }
  out[threadIdx.x] = sum;
}

template <class T, bool Shared>
void time_loads(const std::string& name, int stride, int same) {
  const Buffer<T> in(1 << 14);
  const Buffer<float> out(1024);
  time_kernel(named(named(name + "_stride", stride) + "_same", same),
              [&] { load_pattern<T, Shared><<<1, 1024>>>(in.data, out.data, stride, same, 128); });
}

__global__ void store_shared(float* out, int stride, int rounds) {
  __shared__ volatile float tile[2048];
  for (int i = 0; i < rounds; ++i) tile[threadIdx.x % 32 * stride + i % 4 * 32] = i;
  out[threadIdx.x] = tile[threadIdx.x];
}

template <class T>
__global__ void update_shared(T* out, int places, bool random, T amount, int rounds) {
  __shared__ T bins[1024];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const unsigned start = random ? scrambled(threadIdx.x) : threadIdx.x;
  for (int i = 0; i < rounds; ++i) atomicAdd(&bins[(start + i) & (places - 1)], amount + threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

__global__ void count_shared(unsigned* out, int places, int rounds) {
  __shared__ unsigned bins[1024];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const unsigned start = scrambled(threadIdx.x);
  for (int i = 0; i < rounds; ++i) atomicAdd(&bins[(start + i) & (places - 1)], 1u);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

__global__ void chase_shared(int* out, int rounds) {
  __shared__ int next[32];
  next[threadIdx.x] = (threadIdx.x + 1) % 32;
  __syncthreads();
  int at = threadIdx.x;
  for (int i = 0; i < rounds; ++i) at = next[at];
  out[threadIdx.x] = at;
}

__constant__ float table[1024];

__global__ void load_constant(float* out, int different, int rounds) {
  float sum = 0;
  for (int i = 0; i < rounds; ++i) sum += table[(threadIdx.x % different + i) & 255];
  out[threadIdx.x] = sum;
}

__global__ void use_local(float* out, int different, int rounds) {
  float values[16] = {};
  for (int i = 0; i < rounds; ++i) values[(threadIdx.x % different + i * 5) & 15] += i;
  out[threadIdx.x] = values[different & 15];
}

__global__ void loop(float* out, int rounds) {
  float x = threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < rounds; ++i) x = fmaf(x, 0.5f, 1);
  out[threadIdx.x] = x;
}

int main(int argc, char** argv) {
  read_arguments(argc, argv);
  time_step("fma32", 512, 0.5f, 1.0f, Fma32{});
  time_step("fma64", 256, 0.5, 1.0, Fma64{});
  time_step("min_add32", 256, 0.5f, 1e9f, MinAdd32{});
  time_step("select32", 256, 0.5f, 9.0f, Select32{});
  time_step("multiply", 256, 3u, 5u, Multiply{});
  time_step("multiply_high", 256, 0xF0000001u, 0x12345678u, MultiplyHigh{});
  time_step("shift_xor", 256, 3u, 5u, ShiftXor{});
  time_step("add_xor", 256, 3u, 5u, AddXor{});
  time_step("multiply64", 128, 3ull, 5ull, Multiply64{});
  time_step("shift_xor64", 128, 3ull, 5ull, ShiftXor64{});
  time_step("count_bits", 128, 3u, 5u, CountBits{});
  time_step("divide", 32, 3u, 1000000u, Divide{});
  time_step("remainder", 32, 1009, 777, Remainder{});
  time_step("remainder64", 16, 1000000007ull, 1ull << 50, Remainder64{});
  time_step("narrow_remainder64", 32, 1009ull, 777ull, NarrowRemainder64{});
  time_step("convert", 64, 1.0f, 0.0f, Convert{});
  time_step("widen", 64, 1.0f, 0.0f, Widen{});
  time_step("divide32", 32, 3.0f, 1.0f, Divide32{});
  time_step("root32", 32, 3.0f, 1.0f, Root32{});
  time_step("inverse_root32", 64, 3.0f, 1.0f, InverseRoot32{});
  time_step("fast_exp", 64, 3.0f, 1.0f, FastExp{});
  time_step("fast_sine", 64, 3.0f, 1.0f, FastSine{});
  time_step("exp32", 32, 3.0f, 1.0f, Exp32{});
  time_step("log32", 32, 3.0f, 2.0f, Log32{});
  time_step("sine32", 16, 3.0f, 1.0f, Sine32{});
  time_step("power32", 16, 0.3f, 1.0f, Power32{});
  time_step("divide64", 16, 3.0, 1.0, Divide64{});
  time_step("root64", 16, 3.0, 1.0, Root64{});
  time_step("exp64", 16, 0.1, 1.0, Exp64{});
  time_step("shuffle", 128, 3u, 5u, Shuffle{});
  time_step("ballot", 128, 3u, 5u, Ballot{});
  time_step("barrier", 128, 3u, 5u, Barrier{});

  for (int stride : {0, 1, 2, 8, 32}) time_loads<float, true>("shared4", stride, 1);
  for (int same : {1, 2, 16, 32}) time_loads<float2, true>("shared8", 1, same);
  for (int same : {1, 2, 4, 8, 16, 32}) time_loads<float4, true>("shared16", 1, same);
  for (int stride : {0, 1, 2, 4, 8, 9, 32, 33, 40, 256}) time_loads<float, false>("l1_4", stride, 1);
  for (int stride : {32, 33, 512}) time_loads<float, false>("l1_4", stride, 16);
  for (int same : {1, 32}) time_loads<float2, false>("l1_8", 1, same);
  for (int same : {1, 32}) time_loads<float4, false>("l1_16", 1, same);

  const Buffer<float> out(1024);
  const Buffer<unsigned> counts(1024);
  const Buffer<int> places(32);
  for (int stride : {1, 4}) time_kernel(named("shared_store", stride), [&] { store_shared<<<1, 1024>>>(out.data, stride, 1024); });
  for (int bins : {1, 8, 32, 256}) {
    time_kernel(named("shared_add", bins), [&] { update_shared<<<1, 1024>>>(counts.data, bins, true, 1u, 256); });
    time_kernel(named("shared_count", bins), [&] { count_shared<<<1, 1024>>>(counts.data, bins, 256); });
    time_kernel(named("shared_add_float", bins), [&] { update_shared<<<1, 1024>>>(out.data, bins, true, 1.0f, 16); });
  }
  time_kernel("shared_add_apart", [&] { update_shared<<<1, 1024>>>(counts.data, 1024, false, 1u, 512); });
  time_kernel("shared_add_float_apart", [&] { update_shared<<<1, 1024>>>(out.data, 1024, false, 1.0f, 256); });
  time_kernel("chain_shared", [&] { chase_shared<<<1, 32>>>(places.data, 2048); });
  for (int different : {1, 4, 32}) {
    time_kernel(named("constant", different), [&] { load_constant<<<1, 1024>>>(out.data, different, 256); });
    time_kernel(named("local", different), [&] { use_local<<<1, 1024>>>(out.data, different, 256); });
  }
  time_kernel("chain_loop", [&] { loop<<<1, 32>>>(out.data, 4096); });
  time_kernel("rate_loop", [&] { loop<<<1, 1024>>>(out.data, 4096); });
}
