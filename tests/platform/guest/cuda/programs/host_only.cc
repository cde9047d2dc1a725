// C++ that calls the runtime from OpenMP's threads, and MPI.
#include <mpi.h>

#include "check.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
  {
    char* byte = on_device<char>();
    OK(cudaMemset(byte, 2, 1));
    sum += fetch(byte);
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(sum, 6);
  MPI_Finalize();
  return failures;
}
