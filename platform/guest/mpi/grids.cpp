// Cartesian topologies. Ranks keep their order, with the last dimension running fastest.
#include <algorithm>
#include <span>

#include "platform/guest/mpi/communicators.h"

using namespace gpuvp::guest::mpi;

namespace {

const Communicator& use_grid(Call& call, MPI_Comm comm) {
  const Communicator& communicator = call.use(comm);
  if (!communicator.is_grid) fail(MPI_ERR_TOPOLOGY, "the communicator is not a Cartesian one");
  return communicator;
}

std::vector<int> coordinates_of(const Communicator& communicator, int rank) {
  if (rank < 0 || rank >= communicator.size()) fail(MPI_ERR_RANK, "the grid has no rank " + std::to_string(rank));
  std::vector<int> coordinates(communicator.grid.size());
  for (std::size_t dimension = coordinates.size(); dimension-- > 0;) {
    coordinates[dimension] = rank % communicator.grid[dimension].size;
    rank /= communicator.grid[dimension].size;
  }
  return coordinates;
}

/// MPI_PROC_NULL beyond an edge.
int rank_at(const Communicator& communicator, const int* coordinates) {
  int rank = 0;
  for (const auto [size, periodic] : communicator.grid) {
    const int coordinate = *coordinates++;
    if (!periodic && (coordinate < 0 || coordinate >= size)) return MPI_PROC_NULL;
    rank = rank * size + (coordinate % size + size) % size;
  }
  return rank;
}

MPI_Comm make_grid(Call& call, Communicator& parent, int colour, const std::vector<GridDimension>& grid) {
  const MPI_Comm made = split(call, parent, colour, parent.rank);
  if (made == MPI_COMM_NULL) return made;
  call.library.communicators.at(made)->is_grid = true;
  call.library.communicators.at(made)->grid = grid;
  return made;
}

/// Of the ways to write `product` as `count` falling factors of at most `limit`, the one whose first ones are least.
bool find_factors(int product, std::size_t count, int limit, std::vector<int>& factors) {
  if (count == 0) return product == 1;
  for (int factor = 1; factor <= std::min(product, limit); ++factor) {
    if (product % factor != 0) continue;
    factors.push_back(factor);
    if (find_factors(product / factor, count - 1, factor, factors)) return true;
    factors.pop_back();
  }
  return false;
}

}  // namespace

int MPI_Dims_create(int ranks, int dimensions, int sizes[]) {
  return api(__func__, [&](Call& /*call*/) {
    const std::span all(sizes, checked_count(dimensions));
    int left = ranks;
    for (const int size : all) left = size == 0 ? left : (size > 0 && left % size == 0 ? left / size : 0);
    std::vector<int> factors;
    if (!find_factors(left, std::ranges::count(all, 0), left, factors)) {
      fail(MPI_ERR_DIMS, "the sizes that are given do not fit " + std::to_string(ranks) + " ranks");
    }
    for (const int factor : factors) *std::ranges::find(all, 0) = factor;
  });
}

int MPI_Cart_create(MPI_Comm comm, int dimensions, const int sizes[], const int periodic[], int /*reorder*/,
                    MPI_Comm* made) {
  return api(__func__, [&](Call& call) {
    Communicator& parent = call.use(comm);
    std::vector<GridDimension> grid;
    long ranks = 1;
    for (std::size_t dimension = 0; dimension < checked_count(dimensions); ++dimension) {
      ranks *= grid.emplace_back(GridDimension{sizes[dimension], periodic[dimension] != 0}).size;
      if (ranks <= 0 || ranks > parent.size())
        fail(MPI_ERR_DIMS, "the grid does not fit " + std::to_string(parent.size()) + " ranks");
    }
    result(made) = make_grid(call, parent, parent.rank < ranks ? 0 : MPI_UNDEFINED, grid);
  });
}

int MPI_Cart_sub(MPI_Comm comm, const int kept[], MPI_Comm* made) {
  return api(__func__, [&](Call& call) {
    const Communicator& parent = use_grid(call, comm);
    std::vector<int> corner = coordinates_of(parent, parent.rank);
    std::vector<GridDimension> grid;
    for (std::size_t dimension = 0; dimension < corner.size(); ++dimension) {
      if (kept[dimension] == 0) continue;
      corner[dimension] = 0;
      grid.push_back(parent.grid[dimension]);
    }
    result(made) = make_grid(call, call.use(comm), rank_at(parent, corner.data()), grid);
  });
}

int MPI_Cartdim_get(MPI_Comm comm, int* dimensions) {
  return api(__func__, [&](Call& call) { result(dimensions) = static_cast<int>(use_grid(call, comm).grid.size()); });
}

int MPI_Cart_get(MPI_Comm comm, int dimensions, int sizes[], int periodic[], int coordinates[]) {
  return api(__func__, [&](Call& call) {
    const Communicator& communicator = use_grid(call, comm);
    const std::vector<int> own = coordinates_of(communicator, communicator.rank);
    for (std::size_t dimension = 0; dimension < std::min(own.size(), checked_count(dimensions)); ++dimension) {
      sizes[dimension] = communicator.grid[dimension].size;
      periodic[dimension] = communicator.grid[dimension].periodic ? 1 : 0;
      coordinates[dimension] = own[dimension];
    }
  });
}

int MPI_Cart_coords(MPI_Comm comm, int rank, int dimensions, int coordinates[]) {
  return api(__func__, [&](Call& call) {
    const std::vector<int> its = coordinates_of(use_grid(call, comm), rank);
    std::copy_n(its.begin(), std::min(its.size(), checked_count(dimensions)), coordinates);
  });
}

int MPI_Cart_rank(MPI_Comm comm, const int coordinates[], int* rank) {
  return api(__func__, [&](Call& call) {
    result(rank) = rank_at(use_grid(call, comm), coordinates);
    if (*rank == MPI_PROC_NULL) fail(MPI_ERR_ARG, "the coordinates lie outside the grid");
  });
}

int MPI_Cart_shift(MPI_Comm comm, int dimension, int distance, int* source, int* destination) {
  return api(__func__, [&](Call& call) {
    const Communicator& communicator = use_grid(call, comm);
    if (dimension < 0 || dimension >= std::ssize(communicator.grid))
      fail(MPI_ERR_DIMS, "the grid has no dimension " + std::to_string(dimension));
    std::vector<int> coordinates = coordinates_of(communicator, communicator.rank);
    coordinates[dimension] += distance;
    result(destination) = rank_at(communicator, coordinates.data());
    coordinates[dimension] -= 2 * distance;
    result(source) = rank_at(communicator, coordinates.data());
  });
}
