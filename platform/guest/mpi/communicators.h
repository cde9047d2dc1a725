#pragma once

#include "platform/guest/mpi/library.h"

namespace gpuvp::guest::mpi {

/// MPI_Comm_split, which every way of making a communicator comes down to.
MPI_Comm split(Call& call, Communicator& parent, int colour, int key);

}  // namespace gpuvp::guest::mpi
