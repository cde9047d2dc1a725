// Passes GPU memory to MPI, whole and as a matrix's column. It prints how long a long message took.
#include <mpi.h>

#include <cstdio>
#include <vector>

namespace {

constexpr int side = 512, count = side * side;

__global__ void fill(int* values, int first) {
  values[blockIdx.x * side + threadIdx.x] = first + blockIdx.x * side + threadIdx.x;
}

std::vector<int> download(const int* values) {
  std::vector<int> host(count);
  cudaMemcpy(host.data(), values, count * sizeof(int), cudaMemcpyDeviceToHost);
  return host;
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0, size = 0, *out = nullptr, *in = nullptr;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  const auto pass_on = [&](const int* from, int* into, int elements, MPI_Datatype type) {
    MPI_Sendrecv(from, elements, type, next, 0, into, elements, type, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  cudaMalloc(&out, count * sizeof(int));
  cudaMalloc(&in, count * sizeof(int));
  fill<<<side, side>>>(out, rank);
  cudaDeviceSynchronize();

  pass_on(out, in, count, MPI_INT);
  bool right = download(in).back() == previous + count - 1;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  pass_on(out, in, count, MPI_INT);
  const double took = MPI_Wtime() - start;

  // Each of these calls returns before it has reached the GPU's memory.
  const int word = 1000 + rank;
  cudaMemset(in, 0, count * sizeof(int));
  cudaMemcpy(out, &word, sizeof word, cudaMemcpyHostToDevice);
  pass_on(out, in, 1, MPI_INT);
  MPI_Datatype column;
  MPI_Type_vector(side, 1, side, MPI_INT, &column);
  MPI_Type_commit(&column);
  pass_on(out + 2, in + 3, 1, column);
  const std::vector<int> host = download(in);
  right = right && host[0] == 1000 + previous && host[side + 2] == 0 && host[side + 3] == previous + side + 2;

  MPI_Allreduce(out, in, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  right = right && download(in).back() == size - 1 + count - 1;
  MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
  right = right && download(in)[size - 1] == 1000 + size - 1;

  cudaDeviceReset();
  cudaMalloc(&out, count * sizeof(int));
  fill<<<side, side>>>(out, rank);
  cudaDeviceSynchronize();
  MPI_Allreduce(MPI_IN_PLACE, out, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  right = right && download(out).front() == size - 1;
  if (rank == 0) std::printf("%.1f\n", took * 1e6);
  MPI_Finalize();
  return right ? 0 : 1;
}
