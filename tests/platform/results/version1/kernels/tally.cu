// A kernel with something for every counter: global and shared memory, and atomics.
__device__ int values[32], total;

__global__ void tally() {
  __shared__ int staged[32];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  atomicAdd(&total, staged[31 - threadIdx.x]);
}

int main() {
  tally<<<2, 32>>>();
  return cudaDeviceSynchronize();
}
