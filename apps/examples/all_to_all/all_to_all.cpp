// Transposes a matrix of blocks, of which each rank has a row, as a distributed FFT or a mixture of experts does.
// Usage: all_to_all [NUMBERS_IN_A_BLOCK]
#include <mpi.h>

#include "../common.h"

/// Odd, so that the matrix ends transposed.
constexpr int rounds = 21;

/// Where the numbers of a block start. They count up from there.
std::uint64_t first_number(int row, int column) { return random_bits(std::uint64_t(row) << 32 | column) >> 32; }

int main(int argc, char** argv) {
  const World world(argc, argv);
  const int length = argument(argc, argv, 1, "NUMBERS_IN_A_BLOCK", 32768, 1, 1 << 24);
  std::vector<std::uint64_t> blocks(std::size_t(world.size) * length), received(blocks.size());
  const auto block = [&](int column) { return &blocks[std::size_t(column) * length]; };
  for (int column = 0; column < world.size; ++column) {
    for (int i = 0; i < length; ++i) block(column)[i] = first_number(world.rank, column) + i;
  }
  MPI_Barrier(MPI_COMM_WORLD);

  const Stopwatch stopwatch;
  for (int round = 0; round < rounds; ++round) {
    MPI_Alltoall(blocks.data(), length, MPI_UINT64_T, received.data(), length, MPI_UINT64_T, MPI_COMM_WORLD);
    blocks.swap(received);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (world.rank == 0) stopwatch.print("an exchange", rounds);

  int own_wrong = 0, wrong = 0;
  for (int source = 0; source < world.size; ++source) {
    for (int i = 0; i < length; ++i) own_wrong += block(source)[i] != first_number(source, world.rank) + i;
  }
  MPI_Reduce(&own_wrong, &wrong, 1, MPI_INT, MPI_MAX, 0, MPI_COMM_WORLD);
  if (world.rank != 0) return 0;
  std::printf("of %d x %d blocks, the first row now ends in %llu\n", world.size, world.size,
              static_cast<unsigned long long>(blocks.back()));
  return verify("every number is in its transposed place", wrong == 0) ? 0 : 1;
}
