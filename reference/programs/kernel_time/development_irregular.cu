// Ordinary kernels that are bound by arithmetic or go where their data says, with which the model was developed.
#include "timing.h"

__global__ void nbody(const float4* bodies, float4* forces, int n) {
  const float4 me = bodies[thread_number()];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < n; ++j) {
    const float dx = bodies[j].x - me.x, dy = bodies[j].y - me.y, dz = bodies[j].z - me.z;
    const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 1e-3f), pull = inverse * inverse * inverse;
    x += dx * pull, y += dy * pull, z += dz * pull;
  }
  forces[thread_number()] = {x, y, z, 0};
}

__global__ void nbody_tiled(const float4* bodies, float4* forces, int n) {
  __shared__ float4 tile[128];
  const float4 me = bodies[thread_number()];
  float x = 0, y = 0, z = 0;
  for (int first = 0; first < n; first += 128) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 128; ++j) {
      const float dx = tile[j].x - me.x, dy = tile[j].y - me.y, dz = tile[j].z - me.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3f), pull = tile[j].w * inverse * inverse * inverse;
      x += dx * pull, y += dy * pull, z += dz * pull;
    }
    __syncthreads();
  }
  forces[thread_number()] = {x, y, z, 0};
}

template <class T>
__global__ void mandelbrot(int* out, int n, int limit) {
  const T cx = T(3) * thread_number() / n - 2, cy = T(3) * thread_row() / n - T(1.5);
  T x = 0, y = 0;
  int steps = 0;
  for (; steps < limit && x * x + y * y < 4; ++steps) {
    const T next = x * x - y * y + cx;
    y = 2 * x * y + cy, x = next;
  }
  out[thread_row() * n + thread_number()] = steps;
}

__global__ void monte_carlo_pi(unsigned* hits, int samples) {
  unsigned state = scrambled(thread_number() + 1), inside = 0;
  const auto uniform = [&] { state ^= state << 13, state ^= state >> 17, state ^= state << 5; return state * 0x1p-32f; };
  for (int i = 0; i < samples; ++i) {
    const float x = uniform(), y = uniform();
    inside += x * x + y * y < 1;
  }
  atomicAdd(hits, inside);
}

__global__ void random_walk(float* out, int steps) {
  unsigned long long state = thread_number();
  const auto uniform = [&] { state = state * 6364136223846793005ull + 1442695040888963407ull; return ((state >> 40) + 1) * 0x1p-24f; };
  float price = 100;
  for (int i = 0; i < steps; ++i) price *= expf(0.01f * sqrtf(-2 * logf(uniform())) * cosf(6.2831853f * uniform()));
  out[thread_number()] = price;
}

__global__ void option_prices(const float* prices, const float* years, float* out) {
  const float s = prices[thread_number()] + 5, t = years[thread_number()] + 0.25f;
  const float d1 = (logf(s / 6) + 0.065f * t) / (0.3f * sqrtf(t)), d2 = d1 - 0.3f * sqrtf(t);
  out[thread_number()] = s * normcdff(d1) - 6 * expf(-0.02f * t) * normcdff(d2);
}

__global__ void gelu(const float* in, float* out) {
  const float x = in[thread_number()];
  out[thread_number()] = 0.5f * x * (1 + tanhf(0.79788f * (x + 0.044715f * x * x * x)));
}

__global__ void integrate(double* out, int steps) {
  double sum = 0;
  for (int i = thread_number(); i < steps; i += gridDim.x * blockDim.x) {
    const double x = (i + 0.5) / steps;
    sum += 4 / (1 + x * x);
  }
  out[thread_number()] = sum;
}

__global__ void waves(double* out) {
  const double x = thread_number() * 1e-4;
  out[thread_number()] = sin(x) * exp(-x * 0.01) + log(1 + x);
}

__global__ void polynomial(const float* in, float* out, int degree) {
  const float x = in[thread_number()];
  float sum = 0;
  for (int i = 0; i < degree; ++i) sum = sum * x + 0.25f;
  out[thread_number()] = sum;
}

__global__ void fourier(const float* in, float2* out, int n) {
  float real = 0, imaginary = 0;
  for (int j = 0; j < n; ++j) {
    const float angle = 6.2831853f * (thread_number() * j % n) / n;
    real += in[j] * __cosf(angle), imaginary -= in[j] * __sinf(angle);
  }
  out[thread_number()] = {real, imaginary};
}

__global__ void hash_rounds(unsigned* out, int rounds) {
  unsigned a = thread_number(), b = 0xEFCDAB89, c = 0x98BADCFE, d = 0x10325476;
  for (int i = 0; i < rounds; ++i) {
    const unsigned mixed = a + ((b & c) | (~b & d)) + i * 0x9E3779B9u;
    a = d, d = c, c = b, b += mixed << 7 | mixed >> 25;
  }
  out[thread_number()] = a ^ b ^ c ^ d;
}

__global__ void primes(int* out) {
  const int n = 2 * thread_number() + 3;
  bool is_prime = true;
  for (int d = 3; d * d <= n && is_prime; d += 2) is_prime = n % d != 0;
  out[thread_number()] = is_prime;
}

__global__ void checksum(const unsigned char* text, const unsigned* table, unsigned* out, int length) {
  unsigned sum = ~0u;
  for (int i = 0; i < length; ++i) sum = table[(sum ^ text[thread_number() * length + i]) & 255] ^ sum >> 8;
  out[thread_number()] = sum;
}

__global__ void four_ways(const unsigned* keys, float* out) {
  float x = threadIdx.x;
  for (int i = 0; i < 16; ++i) {
    switch (keys[thread_number()] >> i & 3) {
      case 0: x = sqrtf(x + 1); break;
      case 1: x = __expf(-x) + 2; break;
      case 2: x = 3 / (x + 1); break;
      default: x = logf(x + 2);
    }
  }
  out[thread_number()] = x;
}

__global__ void nearest_centre(const float* points, const float* centres, int* out, int k, int dimensions) {
  float best = 1e30f;
  int nearest = 0;
  for (int centre = 0; centre < k; ++centre) {
    float distance = 0;
    for (int d = 0; d < dimensions; ++d) {
      const float difference = points[thread_number() * dimensions + d] - centres[centre * dimensions + d];
      distance += difference * difference;
    }
    if (distance < best) best = distance, nearest = centre;
  }
  out[thread_number()] = nearest;
}

__global__ void spmv_rows(const int* starts, const int* columns, const float* values, const float* x, float* y) {
  float sum = 0;
  for (int i = starts[thread_number()]; i < starts[thread_number() + 1]; ++i) sum += values[i] * x[columns[i]];
  y[thread_number()] = sum;
}

__global__ void spmv_warps(const int* starts, const int* columns, const float* values, const float* x, float* y) {
  const int row = thread_number() / 32;
  float sum = 0;
  for (int i = starts[row] + threadIdx.x % 32; i < starts[row + 1]; i += 32) sum += values[i] * x[columns[i]];
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

__global__ void expand_frontier(const int* starts, const int* columns, const unsigned* levels, int* next) {
  if (levels[thread_number()] % 4 != 0) return;
  for (int i = starts[thread_number()]; i < starts[thread_number() + 1]; ++i)
    if (levels[columns[i]] % 4 == 1) next[columns[i]] = 1;
}

__global__ void push_ranks(const int* starts, const int* columns, const float* ranks, float* next) {
  const int first = starts[thread_number()], end = starts[thread_number() + 1];
  for (int i = first; i < end; ++i) atomicAdd(&next[columns[i]], ranks[thread_number()] / (end - first));
}

__global__ void binary_search(const unsigned* sorted, const unsigned* keys, int* out, int n) {
  int low = 0, high = n;
  for (const unsigned key = keys[thread_number()]; low < high;) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1; else high = middle;
  }
  out[thread_number()] = low;
}

__global__ void probe_table(const unsigned* table, const unsigned* keys, int* out, unsigned mask) {
  unsigned slot = scrambled(keys[thread_number()]) & mask;
  while (table[slot] % 2 != 0) slot = (slot + 1) & mask;
  out[thread_number()] = slot;
}

__global__ void embedding(const unsigned* keys, const float* table, float* out) {
  out[thread_number()] = table[keys[blockIdx.x] % 100000 * blockDim.x + threadIdx.x];
}

__global__ void histogram_shared(const unsigned* keys, unsigned* bins, int n) {
  __shared__ unsigned mine[256];
  mine[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_number(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&mine[keys[i] % 256], 1u);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], mine[threadIdx.x]);
}

__global__ void histogram_letters(const unsigned char* text, unsigned* bins) { atomicAdd(&bins[text[thread_number()] % 26 / 4], 1u); }

__global__ void compact(const unsigned* keys, unsigned* count, unsigned* out, unsigned mask) {
  if (keys[thread_number()] % 4 == 0) out[atomicAdd(count, 1u) & mask] = keys[thread_number()];
}

__global__ void bitonic_step(const unsigned* in, unsigned* out, int distance, int run) {
  const int i = thread_number(), partner = i ^ distance;
  if (partner < i) return;
  const bool swap = (in[i] > in[partner]) == ((i & run) == 0);
  out[i] = in[swap ? partner : i], out[partner] = in[swap ? i : partner];
}

__global__ void bitonic_shared(const unsigned* in, unsigned* out) {
  __shared__ unsigned keys[512];
  const int i = threadIdx.x;
  keys[i] = in[thread_number()];
  __syncthreads();
  for (int run = 2; run <= blockDim.x; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      if (const int partner = i ^ distance; partner > i && (keys[i] > keys[partner]) == ((i & run) == 0)) {
        const unsigned mine = keys[i];
        keys[i] = keys[partner], keys[partner] = mine;
      }
      __syncthreads();
    }
  }
  out[thread_number()] = keys[i];
}

__global__ void insertion_sort(const unsigned* in, unsigned* out, int n) {
  unsigned keys[32];
  for (int i = 0; i < n; ++i) {
    const unsigned key = in[i * gridDim.x * blockDim.x + thread_number()];
    int j = i;
    for (; j > 0 && keys[j - 1] > key; --j) keys[j] = keys[j - 1];
    keys[j] = key;
  }
  out[thread_number()] = keys[n / 2];
}

__global__ void rank_sort(const unsigned* in, unsigned* out, int n) {
  const unsigned mine = in[thread_number()];
  int rank = 0;
  for (int j = 0; j < n; ++j) rank += in[j] < mine || (in[j] == mine && j < thread_number());
  out[rank] = mine;
}

int main(int argc, char** argv) {
  read_arguments(argc, argv);
  constexpr int mebi = 1 << 20, rows = 1 << 17;
  const Buffer<float> a(13 * mebi, 64, 0.015625f), b(4 * mebi, 64, 0.015625f), c(8 * mebi);
  const Buffer<unsigned> keys(8 * mebi, 1 << 24), counts(4 * mebi);
  const Buffer<unsigned char> text(4 * mebi, 256);
  const Buffer<double> doubles(mebi);
  std::vector<unsigned> rising(mebi);
  for (int i = 0; i < mebi; ++i) rising[i] = 16 * i;
  const Uploaded<unsigned> sorted(rising);
  const SparseRows graph(rows, rows, [](int) { return 1 + next_random() % 31; });
  const SparseRows band(rows, 512, [](int row) { return row % 97 == 0 ? 200 : 8; });
  const Uploaded<int> starts(graph.starts), columns(graph.columns), band_starts(band.starts), band_columns(band.columns);
  int* integers = (int*)counts.data;
  const dim3 square(16, 16);
  time_kernel("nbody", [&] { nbody<<<8, 256>>>((float4*)a.data, (float4*)c.data, 2048); });
  time_kernel("nbody_tiled", [&] { nbody_tiled<<<32, 128>>>((float4*)a.data, (float4*)c.data, 4096); });
  time_kernel("nbody_full_card", [&] { nbody_tiled<<<1024, 128>>>((float4*)a.data, (float4*)c.data, 256); });
  time_kernel("mandelbrot", [&] { mandelbrot<float><<<dim3(64, 64), square>>>(integers, 1024, 256); });
  time_kernel("mandelbrot_double", [&] { mandelbrot<double><<<dim3(32, 32), square>>>(integers, 512, 500); });
  time_kernel("monte_carlo_pi", [&] { monte_carlo_pi<<<512, 256>>>(counts.data, 200); });
  time_kernel("random_walk", [&] { random_walk<<<512, 128>>>(c.data, 64); });
  time_kernel("option_prices", [&] { option_prices<<<8192, 256>>>(a.data, b.data, c.data); });
  time_kernel("gelu", [&] { gelu<<<32768, 256>>>(a.data, c.data); });
  time_kernel("integrate", [&] { integrate<<<256, 256>>>(doubles.data, 8 * mebi); });
  time_kernel("waves", [&] { waves<<<4096, 256>>>(doubles.data); });
  time_kernel("polynomial", [&] { polynomial<<<4096, 256>>>(a.data, c.data, 400); });
  time_kernel("fourier", [&] { fourier<<<16, 128>>>(a.data, (float2*)c.data, 2048); });
  time_kernel("hash_rounds", [&] { hash_rounds<<<1024, 256>>>(counts.data, 256); });
  time_kernel("primes", [&] { primes<<<512, 256>>>(integers); });
  time_kernel("checksum", [&] { checksum<<<256, 128>>>(text.data, keys.data, counts.data, 128); });
  time_kernel("four_ways", [&] { four_ways<<<1024, 256>>>(keys.data, c.data); });
  time_kernel("nearest_centre", [&] { nearest_centre<<<512, 256>>>(a.data, b.data, integers, 16, 8); });
  time_kernel("spmv_rows", [&] { spmv_rows<<<rows / 256, 256>>>(starts.data, columns.data, a.data, b.data, c.data); });
  time_kernel("spmv_uneven", [&] { spmv_rows<<<rows / 256, 256>>>(band_starts.data, band_columns.data, a.data, b.data, c.data); });
  time_kernel("spmv_warps", [&] { spmv_warps<<<rows / 8, 256>>>(starts.data, columns.data, a.data, b.data, c.data); });
  time_kernel("expand_frontier", [&] { expand_frontier<<<rows / 256, 256>>>(starts.data, columns.data, keys.data, integers); });
  time_kernel("push_ranks", [&] { push_ranks<<<rows / 256, 256>>>(starts.data, columns.data, a.data, c.data); });
  time_kernel("binary_search", [&] { binary_search<<<4096, 256>>>(sorted.data, keys.data, integers, mebi); });
  time_kernel("probe_table", [&] { probe_table<<<4096, 256>>>(keys.data, keys.data, integers, 4 * mebi - 1); });
  time_kernel("embedding", [&] { embedding<<<65536, 128>>>(keys.data, a.data, c.data); });
  time_kernel("histogram_shared", [&] { histogram_shared<<<528, 256>>>(keys.data, counts.data, 8 * mebi); });
  time_kernel("histogram_letters", [&] { histogram_letters<<<1024, 256>>>(text.data, counts.data); });
  time_kernel("compact", [&] { compact<<<8192, 256>>>(keys.data, counts.data, counts.data + mebi, mebi - 1); });
  time_kernel("bitonic_step", [&] { bitonic_step<<<8192, 256>>>(keys.data, counts.data, 4, 64); });
  time_kernel("bitonic_shared", [&] { bitonic_shared<<<512, 512>>>(keys.data, counts.data); });
  time_kernel("insertion_sort", [&] { insertion_sort<<<512, 128>>>(keys.data, counts.data, 24); });
  time_kernel("rank_sort", [&] { rank_sort<<<32, 128>>>(keys.data, counts.data, 4096); });
}
