// Buffon's needle: one that is as long as the floorboards are wide falls across a crack 2 times in pi.
// The ranks divide the batches of throws, and exchange nothing but their two counts at the end.
// Usage: buffon [BATCHES]
#include <mpi.h>

#include <cmath>

#include "../common.h"

constexpr int block_size = 256, tries_per_thread = 256;

struct Tally {
  unsigned long long thrown, crossing;
};

/// A block is a batch. It all goes in whole numbers, so it needs no pi, and counts the same on every machine.
__global__ void throw_needles(int first_batch, Tally* tally) {
  constexpr unsigned width = 1 << 15;
  const std::uint64_t thread = std::uint64_t(first_batch + blockIdx.x) * block_size + threadIdx.x;
  unsigned thrown = 0, crossing = 0;
  for (int attempt = 0; attempt < tries_per_thread; ++attempt) {
    const std::uint64_t bits = random_bits(thread * tries_per_thread + attempt);
    const unsigned x = bits % width, y = (bits >> 16) % width, way_to_crack = (bits >> 32) % width;
    // The needle points at (x, y). All directions are equally likely if that is within a circle.
    const unsigned radius_squared = x * x + y * y;
    if (radius_squared >= width * width) continue;
    ++thrown;
    // It reaches width * y / radius across the board.
    crossing += std::uint64_t{y * y} * (width * width) > std::uint64_t{way_to_crack * way_to_crack} * radius_squared;
  }
  atomicAdd(&tally->thrown, thrown);
  atomicAdd(&tally->crossing, crossing);
}

int main(int argc, char** argv) {
  const World world(argc, argv);
  const int batches = argument(argc, argv, 1, "BATCHES", 1280, world.size, 16384);
  DeviceArray<Tally> own(1);
  MPI_Barrier(MPI_COMM_WORLD);

  const Stopwatch stopwatch;
  throw_needles<<<world.share_of(world.rank, batches), block_size>>>(world.first_of(world.rank, batches), own.data());
  Tally all{};
  MPI_Reduce(own.download().data(), &all, 2, MPI_UNSIGNED_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (world.rank != 0) return 0;
  stopwatch.print("the throws");

  const double estimate = 2.0 * all.thrown / all.crossing;
  const double standard_error = estimate * std::sqrt(1.0 / all.crossing - 1.0 / all.thrown);
  std::printf("%llu of %llu needles cross a crack, so pi is %.5f +- %.5f\n", all.crossing, all.thrown, estimate,
              standard_error);
  return verify("that is within four standard errors", std::abs(estimate - M_PI) < 4 * standard_error) ? 0 : 1;
}
