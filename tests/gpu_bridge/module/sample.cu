// What module_test.cpp expects to find, both in PTX and in machine code.
struct Record {
  double weight;
  char tag;
};

__device__ int table[4] = {1, 2, 3, 4};
__constant__ float scale = 1.5F;
__managed__ int total;

extern "C" __global__ void __launch_bounds__(128) mix(char shift, Record record, int* out) {
  __shared__ int staged[128];
  staged[threadIdx.x] = table[shift] + record.tag;
  __syncthreads();
  out[threadIdx.x] = staged[127 - threadIdx.x] * scale + total;
}
