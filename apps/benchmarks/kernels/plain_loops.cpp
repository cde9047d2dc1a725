#include "apps/benchmarks/kernels/plain_loops.h"

#include <cstddef>

namespace gpuvp::apps::plain {
namespace {

/// Calls `visit(x, y)` for the corner of each tile of a rectangle, row by row.
template <class Visit>
void for_each_tile(int width, int height, int tile_width, int tile_height, Visit visit) {
  for (int y = 0; y < height; y += tile_height) {
    for (int x = 0; x < width; x += tile_width) visit(x, y);
  }
}

template <class Visit>
void for_each_cell(int width, int height, Visit visit) {
  for_each_tile(width, height, 1, 1, visit);
}

}  // namespace

void saxpy(float a, const float* x, const float* y, float* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = a * x[i] + y[i];
}

void gather_strided(const float* in, float* out, int count, int n, int stride) {
  for (int i = 0; i < count; ++i) out[i] = in[static_cast<std::size_t>(i) * stride % n];
}

void matmul_naive(const float* a, const float* b, float* c, int n) {
  for_each_tile(n, n, 16, 16, [=](int left, int top) {
    for_each_cell(16, 16, [=](int x, int y) {
      const int column = left + x, row = top + y;
      float sum = 0;
      for (int k = 0; k < n; ++k) sum = a[row * n + k] * b[k * n + column] + sum;
      c[row * n + column] = sum;
    });
  });
}

void matmul_tiled(const float* a, const float* b, float* c, int n) {
  for_each_tile(n, n, 16, 16, [=](int left, int top) {
    float tile_a[16][16], tile_b[16][16], sums[16][16] = {};
    for (int first = 0; first < n; first += 16) {
      for_each_cell(16, 16, [&](int x, int y) {
        tile_a[y][x] = a[(top + y) * n + first + x];
        tile_b[y][x] = b[(first + y) * n + left + x];
      });
      for_each_cell(16, 16, [&](int x, int y) {
        for (int k = 0; k < 16; ++k) sums[y][x] = tile_a[y][k] * tile_b[k][x] + sums[y][x];
      });
    }
    for_each_cell(16, 16, [&](int x, int y) { c[(top + y) * n + left + x] = sums[y][x]; });
  });
}

void transpose_naive(const float* in, float* out, int n) {
  for_each_tile(n, n, 32, 8, [=](int left, int top) {
    for_each_cell(32, 8, [=](int x, int y) { out[(left + x) * n + top + y] = in[(top + y) * n + left + x]; });
  });
}

template <int padding>
void transpose_tiled(const float* in, float* out, int n) {
  for_each_tile(n, n, 32, 32, [=](int left, int top) {
    float tile[32][32 + padding];
    for_each_cell(32, 32, [&](int x, int y) { tile[y][x] = in[(top + y) * n + left + x]; });
    for_each_cell(32, 32, [&](int x, int y) { out[(left + y) * n + top + x] = tile[x][y]; });
  });
}
template void transpose_tiled<0>(const float*, float*, int);
template void transpose_tiled<1>(const float*, float*, int);

void sum(const unsigned* in, unsigned* total, int n) {
  // In the order of the memory. Following each thread's stride would take many times as long.
  unsigned sum = 0;
  for (int i = 0; i < n; ++i) sum += in[i];
  *total += sum;
}

void histogram(const unsigned* in, unsigned* bins, int n) {
  for (int i = 0; i < n; ++i) ++bins[in[i] % 256];
}

void collatz_steps(unsigned* steps, unsigned n) {
  for (unsigned i = 0; i < n; ++i) {
    unsigned count = 0;
    for (unsigned long long value = i + 1; value != 1; ++count) value = value % 2 != 0 ? 3 * value + 1 : value / 2;
    steps[i] = count;
  }
}

}  // namespace gpuvp::apps::plain
