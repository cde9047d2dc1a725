// Jacobi iterations. The host reads the residual after each, so the GPU idles for a round trip every few kernels.
#include "common.h"

constexpr int side = 1024, cells = side * side;

__global__ void relax(float* next, const float* now) {
  const int cell = own_index(), x = cell % side, y = cell / side;
  const bool is_inside = x > 0 && y > 0 && x < side - 1 && y < side - 1;
  next[cell] = is_inside ? (now[cell - 1] + now[cell + 1] + now[cell - side] + now[cell + side]) / 4 : now[cell];
}

// The bits of floats that are not negative are in the same order as the floats.
__global__ void largest_change(int* largest, const float* next, const float* now) {
  float change = 0;
  for (int cell = own_index(); cell < cells; cell += gridDim.x * blockDim.x)
    change = fmaxf(change, fabsf(next[cell] - now[cell]));
  for (int lanes = 16; lanes > 0; lanes /= 2) change = fmaxf(change, __shfl_down_sync(~0u, change, lanes));
  if (threadIdx.x % 32 == 0) atomicMax(largest, __float_as_int(change));
}

int main(int argc, char** argv) {
  float *grids[] = {device_floats(cells), device_floats(cells)}, *change = device_floats(1), residual = 0;
  scatter<<<cells / block_size, block_size>>>(grids[0], 1);
  for (int step = 0, steps = argument(argc, argv, 600); step < steps; ++step) {
    float *now = grids[step % 2], *next = grids[1 - step % 2];
    CHECK(cudaMemsetAsync(change, 0, sizeof(float)));
    relax<<<cells / block_size, block_size>>>(next, now);
    largest_change<<<128, block_size>>>(reinterpret_cast<int*>(change), next, now);
    CHECK(cudaMemcpy(&residual, change, sizeof residual, cudaMemcpyDeviceToHost));
  }
  std::printf("solver: residual %g\n", residual);
}
