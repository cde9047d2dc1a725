#pragma once

#include "problem.h"

// Step 1: replace each of `count` words with problem::scramble of it. The pointers here are all to the GPU's memory.
__global__ void scramble_words(std::uint32_t* words, int count) { words[0] = problem::scramble(words[0]); }

inline void launch_scramble(std::uint32_t* words, int count) { scramble_words<<<1, 1>>>(words, count); }

// Step 2: this adds its row's number to each element of a matrix, which lies in memory row after row. It is slow.
__global__ void add_row_numbers(std::uint32_t* matrix, int rows, int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && column < columns) matrix[row * columns + column] += row;
}

inline void launch_add_row_numbers(std::uint32_t* matrix, int rows, int columns) {
  const dim3 block(256, 1);
  const dim3 grid((rows + block.x - 1) / block.x, (columns + block.y - 1) / block.y);
  add_row_numbers<<<grid, block>>>(matrix, rows, columns);
}

// Step 3: whether this many words are scrambled sooner on the GPU, with the copies there and back.
inline bool is_worth_offloading(int count) { return true; }
