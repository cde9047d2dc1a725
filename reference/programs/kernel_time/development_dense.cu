// Ordinary kernels on arrays and grids, with which the model was developed.
#include "timing.h"

__global__ void vector_add(const float* a, const float* b, float* c, int n) {
  const int i = thread_number();
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void triad(const double* a, const double* b, double* c, int n) {
  for (int i = thread_number(); i < n; i += gridDim.x * blockDim.x) c[i] = a[i] + 3 * b[i];
}

__global__ void scale_in_chunks(const float* in, float* out, int chunk) {
  for (int i = thread_number() * chunk; i < (thread_number() + 1) * chunk; ++i) out[i] = 2 * in[i];
}

struct Particle { float x, y, z, vx, vy, vz, mass, charge; };

__global__ void move_structures(Particle* particles, float dt) {
  Particle& p = particles[thread_number()];
  p.x += p.vx * dt, p.y += p.vy * dt, p.z += p.vz * dt;
}

__global__ void to_gray(const unsigned char* rgb, unsigned char* gray, int width) {
  const int i = thread_row() * width + thread_number();
  gray[i] = 0.21f * rgb[3 * i] + 0.72f * rgb[3 * i + 1] + 0.07f * rgb[3 * i + 2];
}

template <class T>
__global__ void jacobi(const T* in, T* out, int n) {
  const int x = thread_number(), y = thread_row(), i = y * n + x;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = T(0.25) * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__global__ void stencil_3d(const float* in, float* out, int n) {
  const int x = thread_number(), y = thread_row();
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  for (int z = 1; z < n - 1; ++z) {
    const int i = (z * n + y) * n + x;
    out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
  }
}

__global__ void stencil_shared(const float* in, float* out) {
  __shared__ float tile[256 + 14];
  tile[threadIdx.x] = in[thread_number()];
  if (threadIdx.x < 14) tile[threadIdx.x + 256] = in[thread_number() + 256];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 15; ++i) sum += tile[threadIdx.x + i];
  out[thread_number()] = sum;
}

__constant__ float weights[81];

__global__ void convolve(const float* in, float* out, int n, int radius) {
  const int x = thread_number(), y = thread_row();
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (x + dx >= 0 && x + dx < n && y + dy >= 0 && y + dy < n)
        sum += in[(y + dy) * n + x + dx] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
    }
  }
  out[y * n + x] = sum;
}

__global__ void convolve_tiled(const float* in, float* out, int n) {
  __shared__ float tile[22][22];
  for (int i = threadIdx.y * 16 + threadIdx.x; i < 22 * 22; i += 256) {
    const int x = min(max(int(blockIdx.x * 16 + i % 22) - 3, 0), n - 1), y = min(max(int(blockIdx.y * 16 + i / 22) - 3, 0), n - 1);
    tile[i / 22][i % 22] = in[y * n + x];
  }
  __syncthreads();
  float sum = 0;
  for (int dy = 0; dy < 7; ++dy)
    for (int dx = 0; dx < 7; ++dx) sum += tile[threadIdx.y + dy][threadIdx.x + dx] * weights[dy * 7 + dx];
  out[thread_row() * n + thread_number()] = sum;
}

__global__ void life(const unsigned char* in, unsigned char* out, int n) {
  const int x = thread_number(), y = thread_row();
  int alive = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) alive += in[(y + dy + n) % n * n + (x + dx + n) % n];
  out[y * n + x] = alive == 3 || (alive == 4 && in[y * n + x]);
}

__global__ void matvec_rows(const float* a, const float* x, float* y, int n) {
  float sum = 0;
  for (int j = 0; j < n; ++j) sum += a[thread_number() * n + j] * x[j];
  y[thread_number()] = sum;
}

__global__ void matvec_columns(const float* a, const float* x, float* y, int n) {
  y[thread_number()] = 0;
  for (int j = 0; j < n; ++j) y[thread_number()] += a[j * n + thread_number()] * x[j];
}

__global__ void matvec_warps(const float* a, const float* x, float* y, int n) {
  float sum = 0;
  for (int j = threadIdx.x % 32; j < n; j += 32) sum += a[thread_number() / 32 * n + j] * x[j];
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) y[thread_number() / 32] = sum;
}

__global__ void gemm_uncoalesced(const float* a, const float* b, float* c, int n) {
  const int row = thread_number(), column = thread_row();
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void gemm_in_place(const float* a, const float* b, float* c, int n) {
  const int row = thread_row(), column = thread_number();
  c[row * n + column] *= 0.5f;
  for (int k = 0; k < n; ++k) c[row * n + column] += 2 * a[row * n + k] * b[k * n + column];
}

template <class T>
__global__ void gemm_tiles_of_32(const T* a, const T* b, T* c, int n) {
  __shared__ T ta[32][32], tb[32][32];
  T sum = 0;
  for (int k0 = 0; k0 < n; k0 += 32) {
    ta[threadIdx.y][threadIdx.x] = a[thread_row() * n + k0 + threadIdx.x];
    tb[threadIdx.y][threadIdx.x] = b[(k0 + threadIdx.y) * n + thread_number()];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += ta[threadIdx.y][k] * tb[k][threadIdx.x];
    __syncthreads();
  }
  c[thread_row() * n + thread_number()] = sum;
}

__global__ void gemm_in_registers(const float* a, const float* b, float* c, int n) {
  __shared__ float ta[16][64], tb[16][64];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  float sums[4][4] = {};
  for (int k0 = 0; k0 < n; k0 += 16) {
    for (int i = threadIdx.x; i < 1024; i += 256) {
      ta[i % 16][i / 16] = a[(blockIdx.y * 64 + i / 16) * n + k0 + i % 16];
      tb[i / 64][i % 64] = b[(k0 + i / 64) * n + blockIdx.x * 64 + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) sums[i][j] += ta[k][y * 4 + i] * tb[k][x * 4 + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) c[(blockIdx.y * 64 + y * 4 + i) * n + blockIdx.x * 64 + x * 4 + j] = sums[i][j];
}

__global__ void reduce_interleaved(const float* in, float* out) {
  __shared__ float part[256];
  part[threadIdx.x] = in[thread_number()];
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    if (threadIdx.x % (2 * step) == 0) part[threadIdx.x] += part[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

__device__ float block_sum(float value) {
  __shared__ float part[1024];
  part[threadIdx.x] = value;
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) part[threadIdx.x] += part[threadIdx.x + step];
    __syncthreads();
  }
  return part[0];
}

__global__ void reduce_sequential(const float* in, float* out) {
  const float sum = block_sum(in[thread_number()]);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void dot(const float* a, const float* b, float* out, int n) {
  float sum = 0;
  for (int i = thread_number(); i < n; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

__global__ void softmax(const float* in, float* out, int n) {
  float sum = 0;
  for (int j = threadIdx.x; j < n; j += blockDim.x) sum += expf(in[blockIdx.x * n + j]);
  sum = block_sum(sum);
  for (int j = threadIdx.x; j < n; j += blockDim.x) out[blockIdx.x * n + j] = expf(in[blockIdx.x * n + j]) / sum;
}

__global__ void scan_doubling(const float* in, float* out) {
  __shared__ float part[512];
  part[threadIdx.x] = in[thread_number()];
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const float earlier = threadIdx.x >= step ? part[threadIdx.x - step] : 0;
    __syncthreads();
    part[threadIdx.x] += earlier;
  }
  out[thread_number()] = part[threadIdx.x];
}

__global__ void scan_tree(const float* in, float* out) {
  __shared__ float part[512];
  const int t = threadIdx.x;
  part[2 * t] = in[2 * thread_number()], part[2 * t + 1] = in[2 * thread_number() + 1];
  for (int step = 1; step < 512; step *= 2) {
    __syncthreads();
    if (const int i = (t + 1) * 2 * step - 1; i < 512) part[i] += part[i - step];
  }
  for (int step = 128; step > 0; step /= 2) {
    __syncthreads();
    if (const int i = (t + 1) * 2 * step - 1; i + step < 512) part[i + step] += part[i];
  }
  __syncthreads();
  out[2 * thread_number()] = part[2 * t], out[2 * thread_number() + 1] = part[2 * t + 1];
}

__global__ void sum_alone(const float* in, float* out, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += in[i];
  *out = sum;
}

__global__ void shortest_paths(int* distances, int n, int k) {
  const int i = thread_row(), j = thread_number(), through = distances[i * n + k] + distances[k * n + j];
  if (through < distances[i * n + j]) distances[i * n + j] = through;
}

__global__ void max_pool(const float* in, float* out, int n) {
  const int x = thread_number(), y = thread_row(), i = 2 * y * n + 2 * x;
  out[y * n / 2 + x] = fmaxf(fmaxf(in[i], in[i + 1]), fmaxf(in[i + n], in[i + n + 1]));
}

__global__ void read_transposed(const float* in, float* out, int n) { out[thread_row() * n + thread_number()] = in[thread_number() * n + thread_row()]; }

int main(int argc, char** argv) {
  read_arguments(argc, argv);
  constexpr int mebi = 1 << 20;
  const Buffer<float> a(16 * mebi, 64, 0.03125f), b(16 * mebi), c(16 * mebi);
  const Buffer<double> da(4 * mebi), db(4 * mebi), dc(4 * mebi);
  const Buffer<unsigned char> bytes(12 * mebi, 2), pixels(4 * mebi);
  const dim3 square(16, 16), wide(32, 8);
  const auto over = [](int n, dim3 block) { return dim3(n / block.x, n / block.y); };
  time_kernel("vector_add_tiny", [&] { vector_add<<<196, 256>>>(a.data, b.data, c.data, 50000); });
  time_kernel("vector_add_cached", [&] { vector_add<<<4096, 256>>>(a.data, b.data, c.data, mebi); });
  time_kernel("vector_add_48_mib", [&] { vector_add<<<8192, 512>>>(a.data, b.data, c.data, 4 * mebi); });
  time_kernel("vector_add_small_blocks", [&] { vector_add<<<65536, 32>>>(a.data, b.data, c.data, 2 * mebi); });
  time_kernel("triad", [&] { triad<<<1056, 256>>>(da.data, db.data, dc.data, 4 * mebi); });
  time_kernel("triad_few_blocks", [&] { triad<<<32, 256>>>(da.data, db.data, dc.data, mebi / 2); });
  time_kernel("scale_in_chunks", [&] { scale_in_chunks<<<256, 256>>>(a.data, c.data, 32); });
  time_kernel("move_structures", [&] { move_structures<<<8192, 256>>>((Particle*)b.data, 0.1f); });
  time_kernel("to_gray", [&] { to_gray<<<over(2048, square), square>>>(bytes.data, pixels.data, 2048); });
  time_kernel("jacobi_cached", [&] { jacobi<<<over(1024, square), square>>>(a.data, c.data, 1024); });
  time_kernel("jacobi_large", [&] { jacobi<<<over(4096, wide), wide>>>(a.data, c.data, 4096); });
  time_kernel("jacobi_double", [&] { jacobi<<<over(2048, square), square>>>(da.data, dc.data, 2048); });
  time_kernel("stencil_3d", [&] { stencil_3d<<<over(192, wide), wide>>>(a.data, c.data, 192); });
  time_kernel("stencil_shared", [&] { stencil_shared<<<16384, 256>>>(a.data, c.data); });
  time_kernel("convolve", [&] { convolve<<<over(1024, square), square>>>(a.data, c.data, 1024, 2); });
  time_kernel("convolve_tiled", [&] { convolve_tiled<<<over(1024, square), square>>>(a.data, c.data, 1024); });
  time_kernel("life", [&] { life<<<over(1024, wide), wide>>>(bytes.data, pixels.data, 1024); });
  time_kernel("matvec_rows", [&] { matvec_rows<<<8, 256>>>(a.data, b.data, c.data, 2048); });
  time_kernel("matvec_columns", [&] { matvec_columns<<<4, 256>>>(a.data, b.data, c.data, 1024); });
  time_kernel("matvec_warps", [&] { matvec_warps<<<512, 256>>>(a.data, b.data, c.data, 4096); });
  time_kernel("gemm_uncoalesced", [&] { gemm_uncoalesced<<<over(256, square), square>>>(a.data, b.data, c.data, 256); });
  time_kernel("gemm_in_place", [&] { gemm_in_place<<<over(256, wide), wide>>>(a.data, b.data, c.data, 256); });
  time_kernel("gemm_tiles_of_32", [&] { gemm_tiles_of_32<<<dim3(16, 16), dim3(32, 32)>>>(a.data, b.data, c.data, 512); });
  time_kernel("gemm_double", [&] { gemm_tiles_of_32<<<dim3(12, 12), dim3(32, 32)>>>(da.data, db.data, dc.data, 384); });
  time_kernel("gemm_in_registers", [&] { gemm_in_registers<<<dim3(12, 12), 256>>>(a.data, b.data, c.data, 768); });
  time_kernel("reduce_interleaved", [&] { reduce_interleaved<<<4096, 256>>>(a.data, c.data); });
  time_kernel("reduce_sequential", [&] { reduce_sequential<<<16384, 256>>>(a.data, c.data); });
  time_kernel("reduce_large_blocks", [&] { reduce_sequential<<<2048, 1024>>>(a.data, c.data); });
  time_kernel("dot", [&] { dot<<<512, 256>>>(a.data, b.data, c.data, 8 * mebi); });
  time_kernel("softmax", [&] { softmax<<<2048, 256>>>(a.data, c.data, 1024); });
  time_kernel("scan_doubling", [&] { scan_doubling<<<4096, 512>>>(a.data, c.data); });
  time_kernel("scan_tree", [&] { scan_tree<<<4096, 256>>>(a.data, c.data); });
  time_kernel("sum_alone", [&] { sum_alone<<<1, 1>>>(a.data, c.data, 8192); });
  time_kernel("shortest_paths", [&] { shortest_paths<<<over(2048, square), square>>>((int*)a.data, 2048, 7); });
  time_kernel("max_pool", [&] { max_pool<<<over(2048, square), square>>>(a.data, c.data, 4096); });
  time_kernel("read_transposed", [&] { read_transposed<<<over(2048, square), square>>>(a.data, c.data, 2048); });
}
