#pragma once

/// What the kernels of reference/programs/kernel_set.cu compute, as a programmer without a GPU would write it. Each
/// keeps the order of its kernel's loops, unless it says otherwise.
namespace gpuvp::apps::plain {

void saxpy(float a, const float* x, const float* y, float* out, int n);
void gather_strided(const float* in, float* out, int count, int n, int stride);
void matmul_naive(const float* a, const float* b, float* c, int n);
void matmul_tiled(const float* a, const float* b, float* c, int n);
void transpose_naive(const float* in, float* out, int n);
template <int padding>
void transpose_tiled(const float* in, float* out, int n);
void sum(const unsigned* in, unsigned* total, int n);
void histogram(const unsigned* in, unsigned* bins, int n);
void collatz_steps(unsigned* steps, unsigned n);

}  // namespace gpuvp::apps::plain
