// A hump of water collapses into a ring wave: the shallow-water equations by the Lax-Friedrichs scheme, on a square
// sea that wraps round. Each rank has a band of rows, and before each step gets the rows next to it, its halo.
// Usage: shallow_water [SIDE]
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "../common.h"

// A cell is one metre wide.
constexpr double gravity = 9.81, calm_depth = 10, hump_height = 0.5, time_step = 0.045;
constexpr int block_size = 128;

struct Cell {
  double depth, flow_x, flow_y;
};
constexpr int doubles_per_cell = sizeof(Cell) / sizeof(double);

__device__ Cell operator+(Cell a, Cell b) { return {a.depth + b.depth, a.flow_x + b.flow_x, a.flow_y + b.flow_y}; }
__device__ Cell operator-(Cell a, Cell b) { return {a.depth - b.depth, a.flow_x - b.flow_x, a.flow_y - b.flow_y}; }
__device__ Cell operator*(double scale, Cell a) { return {scale * a.depth, scale * a.flow_x, scale * a.flow_y}; }

__device__ double pressure(Cell cell) { return gravity / 2 * cell.depth * cell.depth; }
__device__ Cell flux_x(Cell cell) { return cell.flow_x / cell.depth * cell + Cell{0, pressure(cell), 0}; }
__device__ Cell flux_y(Cell cell) { return cell.flow_y / cell.depth * cell + Cell{0, 0, pressure(cell)}; }

// In both kernels a block is part of a row. `band` has a halo row before its own rows, and another after them.

__global__ void raise_hump(Cell* band, int first_row, int side) {
  const int column = blockIdx.x * block_size + threadIdx.x, row = blockIdx.y + 1;
  if (column >= side) return;
  const double x = column - side / 2, y = first_row + row - 1 - side / 2, radius = side / 16.0;
  const double inside = fmax(0.0, 1 - (x * x + y * y) / (radius * radius));
  band[row * side + column] = {calm_depth + hump_height * inside * inside, 0, 0};
}

__global__ void advance(const Cell* band, Cell* next, int side) {
  const int column = blockIdx.x * block_size + threadIdx.x, row = blockIdx.y + 1;
  if (column >= side) return;
  const int at = row * side + column;
  const Cell west = band[column == 0 ? at + side - 1 : at - 1], east = band[column == side - 1 ? at - column : at + 1];
  const Cell south = band[at - side], north = band[at + side];
  const Cell outflow = (flux_x(east) - flux_x(west)) + (flux_y(north) - flux_y(south));
  next[at] = 0.25 * ((west + east) + (south + north)) - time_step / 2 * outflow;
}

void exchange_halos(const World& world, MpiArray<Cell>& band, int rows, int side) {
  const int lower_halo = 0, lowest = side, highest = rows * side, upper_halo = highest + side;
  const int count = side * doubles_per_cell;
  enum Tag { upwards, downwards };
  band.before_send(lowest, side);
  band.before_send(highest, side);
  Cell* cells = band.for_mpi();
  MPI_Request requests[4];
  MPI_Irecv(cells + lower_halo, count, MPI_DOUBLE, world.previous(), upwards, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(cells + upper_halo, count, MPI_DOUBLE, world.next(), downwards, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(cells + highest, count, MPI_DOUBLE, world.next(), upwards, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(cells + lowest, count, MPI_DOUBLE, world.previous(), downwards, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  band.after_receive(lower_halo, side);
  band.after_receive(upper_halo, side);
}

/// The whole sea on rank 0, and nothing on the others.
std::vector<Cell> gather(const World& world, const MpiArray<Cell>& band, int side) {
  const std::vector<Cell> own = band.download(side, band.size() - 2 * side);
  const Bands bands(world, side, side * doubles_per_cell);
  std::vector<Cell> sea(world.rank == 0 ? side * side : 0);
  MPI_Gatherv(own.data(), bands.counts[world.rank], MPI_DOUBLE, sea.data(), bands.counts.data(), bands.offsets.data(),
              MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return sea;
}

double volume_above_calm(const std::vector<Cell>& sea) {
  double volume = 0;
  for (const Cell& cell : sea) volume += cell.depth - calm_depth;
  return volume;
}

bool report(const std::vector<Cell>& sea, int side, double seconds, double first_volume) {
  const Cell* centre = &sea[side / 2 * side + side / 2];
  const Cell* crest = std::max_element(centre, centre + side / 2, [](Cell a, Cell b) { return a.depth < b.depth; });
  const double volume = volume_above_calm(sea), radius = crest - centre;
  // Rows cross from rank to rank and columns do not, so a wrong halo shows here.
  double asymmetry = 0;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < y; ++x) asymmetry += std::abs(sea[y * side + x].depth - sea[x * side + y].depth);
  }
  std::printf("after %.2f s the wave holds %.4f m3, and its crest is %.6f m high, %.0f m from the centre\n", seconds,
              volume, crest->depth - calm_depth, radius);
  bool right = verify("no water is lost", std::abs(volume / first_volume - 1) < 1e-9);
  right &= verify("the wave is the same along x as along y", asymmetry < 1e-6);
  right &= verify("it moves at sqrt(g h)", std::abs(radius / seconds / std::sqrt(gravity * calm_depth) - 1) < 0.15);
  return right;
}

int main(int argc, char** argv) {
  const World world(argc, argv);
  const int side = argument(argc, argv, 1, "SIDE", 256, std::max(128, world.size), 16384);
  const int steps = side * 3 / 4, rows = world.share_of(world.rank, side);
  const dim3 blocks(blocks_for(side, block_size), rows);

  MpiArray<Cell> one((rows + 2) * side), other((rows + 2) * side), *band = &one, *next = &other;
  raise_hump<<<blocks, block_size>>>(band->data(), world.first_of(world.rank, side), side);
  const double first_volume = volume_above_calm(gather(world, *band, side));

  const Stopwatch stopwatch;
  for (int step = 0; step < steps; ++step) {
    exchange_halos(world, *band, rows, side);
    advance<<<blocks, block_size>>>(band->data(), next->data(), side);
    std::swap(band, next);
  }
  CHECK(cudaDeviceSynchronize());
  if (world.rank == 0) stopwatch.print("a step", steps);

  const std::vector<Cell> sea = gather(world, *band, side);
  return world.rank != 0 || report(sea, side, steps * time_step, first_volume) ? 0 : 1;
}
