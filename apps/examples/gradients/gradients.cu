// Data-parallel training of the simplest model: weights that are to lie as near as they can to every rank's sample.
// In each step a rank finds the gradient of its own loss, MPI adds up the gradients, and all descend alike.
// Usage: gradients [WEIGHTS]
#include <mpi.h>

#include "../common.h"

// With whole samples, this rate and so few steps, no float is ever rounded, so the order of MPI's sums cannot matter.
constexpr float learning_rate = 0.5f;
constexpr int steps = 4;
constexpr int block_size = 256;

__device__ int own_index() { return blockIdx.x * block_size + threadIdx.x; }

HOST_DEVICE float optimum(int index) { return random_bits(index) & 255; }
__device__ float noise(int index, int rank) { return random_bits(std::uint64_t(rank + 1) << 32 | index) & 255; }

/// Each noise is added on one rank and taken off on another, so only all samples together give the optimum.
__global__ void draw_sample(float* sample, int count, int rank, int next_rank) {
  if (const int i = own_index(); i < count) sample[i] = optimum(i) + noise(i, rank) - noise(i, next_rank);
}

/// Of the loss |weights - sample|^2 / 2.
__global__ void find_gradient(const float* weights, const float* sample, float* gradient, int count) {
  if (const int i = own_index(); i < count) gradient[i] = weights[i] - sample[i];
}

__global__ void descend(float* weights, const float* gradient_sum, int count, int ranks) {
  if (const int i = own_index(); i < count) weights[i] -= learning_rate * (gradient_sum[i] / ranks);
}

/// The weights start at 0, and each step halves their distance from the optimum.
__global__ void count_wrong(const float* weights, int count, int* wrong) {
  const int i = own_index();
  if (i < count && weights[i] != optimum(i) * (1 - 1.0f / (1 << steps))) atomicAdd(wrong, 1);
}

int main(int argc, char** argv) {
  const World world(argc, argv);
  const int count = argument(argc, argv, 1, "WEIGHTS", 1 << 20, 1, 1 << 30), blocks = blocks_for(count, block_size);
  DeviceArray<float> weights(count), sample(count);
  MpiArray<float> gradient(count);
  draw_sample<<<blocks, block_size>>>(sample.data(), count, world.rank, world.next());
  CHECK(cudaDeviceSynchronize());
  MPI_Barrier(MPI_COMM_WORLD);

  const Stopwatch stopwatch;
  for (int step = 0; step < steps; ++step) {
    find_gradient<<<blocks, block_size>>>(weights.data(), sample.data(), gradient.data(), count);
    gradient.before_send();
    MPI_Allreduce(MPI_IN_PLACE, gradient.for_mpi(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    gradient.after_receive();
    descend<<<blocks, block_size>>>(weights.data(), gradient.data(), count, world.size);
  }
  CHECK(cudaDeviceSynchronize());
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 0) stopwatch.print("a step", steps);

  DeviceArray<int> own_wrong(1);
  count_wrong<<<blocks, block_size>>>(weights.data(), count, own_wrong.data());
  int wrong = 0;
  MPI_Reduce(own_wrong.download().data(), &wrong, 1, MPI_INT, MPI_MAX, 0, MPI_COMM_WORLD);
  if (world.rank != 0) return 0;
  std::printf("after %d steps the last of %d weights is %.4f, on its way to %.0f\n", steps, count,
              weights.download(count - 1, 1)[0], optimum(count - 1));
  return verify("each step has halved every weight's error, on every rank", wrong == 0) ? 0 : 1;
}
