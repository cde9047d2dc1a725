#include "platform/guest/mpi/library.h"

// Whatever the error handler: a program that went on would compute something else than on a cluster.
#define GPUVP_MPI_DEFINE(name) \
  int name(...) { gpuvp::guest::mpi::end_job(#name " is not supported by gpuvp's MPI"); }
GPUVP_MPI_UNSUPPORTED_CALLS(GPUVP_MPI_DEFINE)
