// Kernels for the contract suite whose point is what nvcc makes of them.

#include <cassert>
#include <cstdio>

__device__ int total = 40;
__constant__ int step = 2;

__device__ __noinline__ int twice(int value) { return 2 * value; }
__device__ int (*operation)(int) = twice;

extern "C" __global__ void greet(int number) { printf("%s %d\n", "hello", number); }

extern "C" __global__ void insist(int number) { assert(number == 42); }

/// `also` may point at `total`.
extern "C" __global__ void advance(int* also) {
  atomicAdd(&total, step);
  atomicAdd(also, 100);
}

extern "C" __global__ void apply() { total = operation(total); }
