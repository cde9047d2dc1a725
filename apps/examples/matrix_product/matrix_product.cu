// C = A B, for square matrices that start and end on rank 0's GPU. Each rank gets a band of A's rows and all of B.
// Usage: matrix_product [SIDE]
#include <mpi.h>

#include "../common.h"

constexpr int tile = 16;

/// Small whole numbers, so that no sum is ever rounded.
__global__ void fill(double* a, double* b, int elements) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= elements) return;
  const std::uint64_t bits = random_bits(at);
  a[at] = bits & 15;
  b[at] = bits >> 4 & 15;
}

__global__ void multiply(const double* a, const double* b, double* c, int rows, int side) {
  __shared__ double a_tile[tile][tile], b_tile[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
  double sum = 0;
  for (int first = 0; first < side; first += tile) {
    a_tile[y][x] = row < rows && first + x < side ? a[row * side + first + x] : 0;
    b_tile[y][x] = first + y < side && column < side ? b[(first + y) * side + column] : 0;
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < rows && column < side) c[row * side + column] = sum;
}

__global__ void apply(const double* matrix, const double* vector, double* product, int side) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= side) return;
  double sum = 0;
  for (int k = 0; k < side; ++k) sum += matrix[row * side + k] * vector[k];
  product[row] = sum;
}

/// Freivalds' check, which needs no second matrix product.
bool report(const double* a, const double* b, const DeviceArray<double>& c, int side) {
  std::vector<double> random(side);
  for (int i = 0; i < side; ++i) random[i] = 1 + random_bits(i) % 65536;
  DeviceArray<double> v(side), b_v(side), a_b_v(side), c_v(side);
  v.upload(random);
  const int blocks = blocks_for(side, 32);
  apply<<<blocks, 32>>>(b, v.data(), b_v.data(), side);
  apply<<<blocks, 32>>>(a, b_v.data(), a_b_v.data(), side);
  apply<<<blocks, 32>>>(c.data(), v.data(), c_v.data(), side);
  std::printf("the product of two %d x %d matrices ends in %.0f\n", side, side, c.download(c.size() - 1, 1)[0]);
  return verify("C v = A (B v) for a random v", c_v.download() == a_b_v.download());
}

int main(int argc, char** argv) {
  const World world(argc, argv);
  const int side = argument(argc, argv, 1, "SIDE", 768, world.size, 16384);
  const bool is_root = world.rank == 0;
  const int rows = world.share_of(world.rank, side), elements = side * side, band = rows * side;
  const Bands bands(world, side, side);

  // The root's band is the first, so it stays in place.
  MpiArray<double> a(is_root ? elements : band), b(elements), c(is_root ? elements : band);
  if (is_root) fill<<<blocks_for(elements, 256), 256>>>(a.data(), b.data(), elements);
  CHECK(cudaDeviceSynchronize());
  MPI_Barrier(MPI_COMM_WORLD);

  const Stopwatch stopwatch;
  if (is_root) {
    a.before_send();
    b.before_send();
  }
  MPI_Scatterv(a.for_mpi(), bands.counts.data(), bands.offsets.data(), MPI_DOUBLE, is_root ? MPI_IN_PLACE : a.for_mpi(),
               band, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Bcast(b.for_mpi(), elements, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  if (!is_root) {
    a.after_receive();
    b.after_receive();
  }

  const dim3 blocks(blocks_for(side, tile), blocks_for(rows, tile));
  multiply<<<blocks, dim3(tile, tile)>>>(a.data(), b.data(), c.data(), rows, side);

  c.before_send(0, band);
  MPI_Gatherv(is_root ? MPI_IN_PLACE : c.for_mpi(), band, MPI_DOUBLE, c.for_mpi(), bands.counts.data(),
              bands.offsets.data(), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  if (!is_root) return 0;
  c.after_receive();
  stopwatch.print("the product");
  return report(a.data(), b.data(), c, side) ? 0 : 1;
}
