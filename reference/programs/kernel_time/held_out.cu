// Kernels that the model was not fitted to. Keep it so: judge a change by the other programs, and only then run this.
#include "timing.h"

__global__ void sobel(const unsigned char* in, unsigned char* out, int width, int height) {
  const int x = thread_number(), y = thread_row();
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  const auto at = [&](int dx, int dy) -> int { return in[(y + dy) * width + x + dx]; };
  const int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
  const int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
  out[y * width + x] = fminf(sqrtf(across * across + down * down), 255);
}

__global__ void wave_3d(const float* now, const float* before, float* next, int n) {
  const int x = thread_number(), y = thread_row(), z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
  if (min(x, min(y, z)) < 1 || max(x, max(y, z)) > n - 2) return;
  next[i] = 1.4f * now[i] - before[i] + 0.1f * (now[i - 1] + now[i + 1] + now[i - n] + now[i + n] + now[i - n * n] + now[i + n * n]);
}

__global__ void layer_norm(const float* in, const float* gain, float* out, int n) {
  const float* row = in + thread_number() / 32 * n;
  float sum = 0, squares = 0;
  for (int j = threadIdx.x % 32; j < n; j += 32) sum += row[j], squares += row[j] * row[j];
  for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step), squares += __shfl_xor_sync(~0u, squares, step);
  const float mean = sum / n, scale = rsqrtf(squares / n - mean * mean + 1e-5f);
  for (int j = threadIdx.x % 32; j < n; j += 32) out[thread_number() / 32 * n + j] = (row[j] - mean) * scale * gain[j];
}

__global__ void convolution_layer(const float* in, const float* filters, float* out, int n, int channels) {
  const int x = thread_number(), y = thread_row();
  float sum = 0;
  for (int c = 0; c < channels; ++c)
    for (int dy = 0; dy < 3; ++dy)
      for (int dx = 0; dx < 3; ++dx) sum += in[(c * (n + 2) + y + dy) * (n + 2) + x + dx] * filters[((blockIdx.z * channels + c) * 3 + dy) * 3 + dx];
  out[(blockIdx.z * n + y) * n + x] = fmaxf(sum, 0);
}

__global__ void rank_update(const double* a, double* c, int n, int depth) {
  const int i = thread_row(), j = thread_number();
  double sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[i * depth + k] * a[j * depth + k];
  c[i * n + j] = sum;
}

__global__ void column_means(const float* in, float* out, int rows, int columns) {
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * columns + thread_number()];
  out[thread_number()] = sum / rows;
}

__global__ void spmv_ell(const unsigned* columns, const float* values, const float* x, float* y, int rows, int width) {
  float sum = 0;
  for (int j = 0; j < width; ++j) sum += values[j * rows + thread_number()] * x[columns[j * rows + thread_number()] % rows];
  y[thread_number()] = sum;
}

__global__ void relax_edges(const unsigned* ends, const unsigned* distances, unsigned* next, int nodes) {
  const unsigned from = ends[2 * thread_number()] % nodes, to = ends[2 * thread_number() + 1] % nodes;
  if (distances[from] + 5 < distances[to]) atomicMin(&next[to], distances[from] + 5);
}

__global__ void reverse_bits(const float2* in, float2* out, int bits) { out[__brev(thread_number()) >> (32 - bits)] = in[thread_number()]; }

__global__ void walsh_transform(const float* in, float* out) {
  __shared__ float values[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) values[i] = in[blockIdx.x * 1024 + i];
  for (int half = 512; half > 0; half /= 2) {
    __syncthreads();
    const int low = threadIdx.x & (half - 1), i = (threadIdx.x - low) * 2 + low;
    const float a = values[i], b = values[i + half];
    values[i] = a + b, values[i + half] = a - b;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) out[blockIdx.x * 1024 + i] = values[i];
}

__global__ void cheapest_path(const unsigned* costs, unsigned* out, int rows) {
  __shared__ unsigned best[258];
  best[threadIdx.x + 1] = 0;
  if (threadIdx.x < 2) best[threadIdx.x * 257] = 1 << 30;
  for (int row = 0; row < rows; ++row) {
    __syncthreads();
    const unsigned least = min(best[threadIdx.x], min(best[threadIdx.x + 1], best[threadIdx.x + 2]));
    __syncthreads();
    best[threadIdx.x + 1] = least + costs[row * gridDim.x * 256 + thread_number()] % 10;
  }
  out[thread_number()] = best[threadIdx.x + 1];
}

__global__ void lennard_jones(const float4* atoms, const unsigned* neighbours, float* energies, int n, int count) {
  const float4 me = atoms[thread_number()];
  float energy = 0;
  for (int j = 0; j < count; ++j) {
    const float4 other = atoms[(thread_number() + 1 + neighbours[j * n + thread_number()] % 500) % n];
    const float dx = me.x - other.x, dy = me.y - other.y, dz = me.z - other.z, r2 = dx * dx + dy * dy + dz * dz + 0.1f;
    if (r2 < 0.8f) {
      const float r6 = 1 / (r2 * r2 * r2);
      energy += r6 * (r6 - 1);
    }
  }
  energies[thread_number()] = energy;
}

__global__ void trace_spheres(const float4* spheres, float* image, int n, int count) {
  const float x = float(thread_number()) / n, y = float(thread_row()) / n;
  float nearest = -1e9f, shade = 0;
  for (int i = 0; i < count; ++i) {
    const float dx = x - spheres[i].x, dy = y - spheres[i].y, radius = spheres[i].w * 0.2f + 0.01f;
    if (dx * dx + dy * dy >= radius * radius) continue;
    const float dz = sqrtf(radius * radius - dx * dx - dy * dy);
    if (dz + spheres[i].z > nearest) nearest = dz + spheres[i].z, shade = dz / radius;
  }
  image[thread_row() * n + thread_number()] = shade;
}

__global__ void pendulum(double* out, int steps) {
  double angle = 1e-5 * thread_number(), speed = 0;
  for (int i = 0; i < steps; ++i) speed -= 0.01 * sin(angle), angle += 0.01 * speed;
  out[thread_number()] = angle;
}

__global__ void encipher(const uint2* in, uint2* out, uint4 key) {
  uint2 v = in[thread_number()];
  for (unsigned round = 0, sum = 0; round < 32; ++round) {
    sum += 0x9E3779B9;
    v.x += ((v.y << 4) + key.x) ^ (v.y + sum) ^ ((v.y >> 5) + key.y);
    v.y += ((v.x << 4) + key.z) ^ (v.x + sum) ^ ((v.x >> 5) + key.w);
  }
  out[thread_number()] = v;
}

__global__ void common_divisor(const unsigned* in, unsigned* out) {
  unsigned a = in[2 * thread_number()], b = in[2 * thread_number() + 1];
  while (b != 0) {
    const unsigned rest = a % b;
    a = b, b = rest;
  }
  out[thread_number()] = a;
}

__global__ void find_word(const unsigned char* text, const unsigned char* word, int length, unsigned* count) {
  int matched = 0;
  while (matched < length && text[thread_number() + matched] == word[matched]) ++matched;
  if (matched == length) atomicAdd(count, 1u);
}

__global__ void sum_clusters(const float* points, const unsigned* labels, float* sums, int clusters) {
  const int cluster = labels[thread_number()] % clusters;
  for (int d = 0; d < 3; ++d) atomicAdd(&sums[cluster * 3 + d], points[thread_number() * 3 + d]);
}

__global__ void rotate_image(const float* in, float* out, int n, float cosine, float sine) {
  const float dx = thread_number() - n / 2, dy = thread_row() - n / 2, u = cosine * dx - sine * dy + n / 2, v = sine * dx + cosine * dy + n / 2;
  float value = 0;
  if (u >= 0 && v >= 0 && u < n - 1 && v < n - 1) {
    const int i = int(v) * n + int(u);
    const float s = u - floorf(u), t = v - floorf(v);
    value = (1 - t) * ((1 - s) * in[i] + s * in[i + 1]) + t * ((1 - s) * in[i + n] + s * in[i + n + 1]);
  }
  out[thread_row() * n + thread_number()] = value;
}

__global__ void merge_runs(const unsigned* in, unsigned* out, int run) {
  const int first = thread_number() * 2 * run, middle = first + run, end = middle + run;
  for (int i = first, j = middle, k = first; k < end; ++k) out[k] = i < middle && (j == end || in[i] <= in[j]) ? in[i++] : in[j++];
}

int main(int argc, char** argv) {
  read_arguments(argc, argv);
  constexpr int mebi = 1 << 20;
  const Buffer<float> a(8 * mebi, 64, 0.015625f), b(8 * mebi), c(8 * mebi);
  const Buffer<unsigned> keys(4 * mebi, 1 << 24), counts(2 * mebi);
  const Buffer<unsigned char> text(5 * mebi, 4), pixels(4 * mebi);
  const Buffer<double> da(mebi), dc(mebi);
  const dim3 square(16, 16);
  time_kernel("sobel", [&] { sobel<<<dim3(120, 68), square>>>(text.data, pixels.data, 1920, 1080); });
  time_kernel("wave_3d", [&] { wave_3d<<<dim3(6, 48, 48), dim3(32, 4, 4)>>>(a.data, b.data, c.data, 192); });
  time_kernel("layer_norm", [&] { layer_norm<<<2048, 128>>>(a.data, b.data, c.data, 768); });
  time_kernel("convolution_layer", [&] { convolution_layer<<<dim3(4, 4, 32), square>>>(a.data, b.data, c.data, 64, 32); });
  time_kernel("rank_update", [&] { rank_update<<<dim3(8, 32), dim3(32, 8)>>>(da.data, dc.data, 256, 200); });
  time_kernel("column_means", [&] { column_means<<<16, 256>>>(a.data, c.data, 1024, 4096); });
  time_kernel("spmv_ell", [&] { spmv_ell<<<1024, 256>>>(keys.data, a.data, b.data, c.data, mebi / 4, 12); });
  time_kernel("relax_edges", [&] { relax_edges<<<8192, 256>>>(keys.data, keys.data, counts.data, 300000); });
  time_kernel("reverse_bits", [&] { reverse_bits<<<4096, 256>>>((float2*)a.data, (float2*)c.data, 20); });
  time_kernel("walsh_transform", [&] { walsh_transform<<<2048, 512>>>(a.data, c.data); });
  time_kernel("cheapest_path", [&] { cheapest_path<<<128, 256>>>(keys.data, counts.data, 100); });
  time_kernel("lennard_jones", [&] { lennard_jones<<<512, 128>>>((float4*)a.data, keys.data, c.data, 65536, 48); });
  time_kernel("trace_spheres", [&] { trace_spheres<<<dim3(64, 64), square>>>((float4*)a.data, c.data, 1024, 20); });
  time_kernel("pendulum", [&] { pendulum<<<128, 128>>>(dc.data, 200); });
  time_kernel("encipher", [&] { encipher<<<4096, 256>>>((uint2*)keys.data, (uint2*)counts.data, {1, 2, 3, 4}); });
  time_kernel("common_divisor", [&] { common_divisor<<<4096, 256>>>(keys.data, counts.data); });
  time_kernel("find_word", [&] { find_word<<<16384, 256>>>(text.data, text.data + 1000, 6, counts.data); });
  time_kernel("sum_clusters", [&] { sum_clusters<<<512, 256>>>(a.data, keys.data, b.data, 64); });
  time_kernel("rotate_image", [&] { rotate_image<<<dim3(128, 128), square>>>(a.data, c.data, 2048, 0.8f, 0.6f); });
  time_kernel("merge_runs", [&] { merge_runs<<<256, 128>>>(keys.data, counts.data, 32); });
}
