// Times kernels as kernel_set.cu does, and prints one CSV row for each: name,microseconds per launch.
// Every program here is used as: PROGRAM [timed launches [part of a name]]
#pragma once
#include <string>

#include "../kernel_set.h"

inline const char* wanted = "";

inline void read_arguments(int argc, char** argv) {
  if (argc > 1) launches = std::atoi(argv[1]);
  if (argc > 2) wanted = argv[2];
}

template <class Launch>
void time_kernel(const std::string& name, Launch launch) {
  if (name.find(wanted) == std::string::npos) return;
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  launch();  // fills the caches, and keeps the GPU busy while the timed launches are queued
  CHECK(cudaGetLastError());
  CHECK(cudaEventRecord(start));
  for (int i = 0; i < launches; ++i) launch();
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float ms;
  CHECK(cudaEventElapsedTime(&ms, start, stop));
  std::printf("%s,%.2f\n", name.c_str(), ms * 1e3 / launches);
}

inline std::string named(const std::string& stem, int number) { return stem + "_" + std::to_string(number); }

template <class T>
struct Uploaded : Buffer<T> {
  explicit Uploaded(const std::vector<T>& host) : Buffer<T>(host.size()) {
    CHECK(cudaMemcpy(this->data, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
};

/// Compressed sparse rows, or a graph's adjacency lists.
struct SparseRows {
  /// Row r has `length(r)` columns, at most `reach` from the diagonal.
  template <class Length>
  SparseRows(int rows, int reach, Length length) : starts(1) {
    for (int row = 0; row < rows; ++row) {
      for (int left = length(row); left > 0; --left) columns.push_back((row + next_random() % reach) % rows);
      starts.push_back(columns.size());
    }
  }
  std::vector<int> starts, columns;
};

__device__ inline int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_row() { return blockIdx.y * blockDim.y + threadIdx.y; }

__device__ inline unsigned scrambled(unsigned x) {
  x *= 0x9E3779B1u;
  x ^= x >> 15;
  x *= 0x85EBCA77u;
  return x ^ x >> 13;
}
