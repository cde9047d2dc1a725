#pragma once

#include "problem.h"

__global__ void scramble_words(std::uint32_t* words, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) words[index] = problem::scramble(words[index]);
}

inline void launch_scramble(std::uint32_t* words, int count) {
  constexpr int block = 256;
  scramble_words<<<(count + block - 1) / block, block>>>(words, count);
}

// A warp's threads differ in x, so x runs along a row, where the elements are neighbours.
__global__ void add_row_numbers(std::uint32_t* matrix, int rows, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && column < columns) matrix[row * columns + column] += row;
}

inline void launch_add_row_numbers(std::uint32_t* matrix, int rows, int columns) {
  const dim3 block(256, 1);
  const dim3 grid((columns + block.x - 1) / block.x, (rows + block.y - 1) / block.y);
  add_row_numbers<<<grid, block>>>(matrix, rows, columns);
}

// Two copies and a launch cost about what the CPU takes for this many words.
inline bool is_worth_offloading(int count) { return count > 450; }
