// Tiled matrix products: kernels of a few milliseconds, bound by the SMs.
#include "common.h"

constexpr int side = 2048, tile = 16;

__global__ void multiply(float* product, const float* left, const float* right) {
  __shared__ float left_tile[tile][tile], right_tile[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int start = 0; start < side; start += tile) {
    left_tile[y][x] = left[row * side + start + x];
    right_tile[y][x] = right[(start + y) * side + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left_tile[y][k] * right_tile[k][x];
    __syncthreads();
  }
  product[row * side + column] = sum;
}

int main(int argc, char** argv) {
  constexpr int cells = side * side;
  float *left = device_floats(cells), *right = device_floats(cells), *product = device_floats(cells);
  scatter<<<cells / block_size, block_size>>>(left, 1);
  scatter<<<cells / block_size, block_size>>>(right, cells);
  for (int left_to_do = argument(argc, argv, 30); left_to_do > 0; --left_to_do)
    multiply<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(product, left, right);
  print_first("matmul", product);
}
