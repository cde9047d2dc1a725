/* Where Open MPI's programs ask whether they may pass device pointers. */
#include "mpi.h"

#define MPIX_CUDA_AWARE_SUPPORT 1
