/* MPI programs that go wrong, or meet trouble, chosen by the argument. It is C, to show that mpi.h is. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank, size, numbers[100000];

static int after(int places) { return (rank + places + size) % size; }

/* Rank 0 asks each of the others in turn, and goes on without those whose node has failed. */
static void survive(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (rank > 0) {
    usleep(2000 * rank);
    MPI_Send(numbers, 100000, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  for (int other = 1; rank == 0 && other < size; ++other) {
    const int status = MPI_Recv(numbers, 100000, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("%d %s\n", other, status == MPIX_ERR_PROC_FAILED ? "lost" : "answered");
  }
}

static void compute(void) {
  const double start = MPI_Wtime();
  for (volatile int step = 0; step < 500000; ++step) {
  }
  printf("%d took %.0f us from %.0f ms\n", rank, (MPI_Wtime() - start) * 1e6, start * 1e3);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void say_where(void) {
  char host[64], processor[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  gethostname(host, sizeof host);
  MPI_Get_processor_name(processor, &length);
  printf("%d is on %s, %.*s\n", rank, host, length, processor);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
#define CASE(name) if (strcmp(argv[1], name) == 0)
  CASE("send_first") MPI_Send(numbers, 100000, MPI_INT, after(1), 7, MPI_COMM_WORLD);
  CASE("wrong_tag") {
    if (rank == 0) MPI_Send(numbers, 1, MPI_INT, 1, 4, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(numbers, 1, MPI_INT, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 2) MPI_Barrier(MPI_COMM_WORLD);
  }
  CASE("truncated")
  MPI_Sendrecv(numbers, 100, MPI_INT, after(1), 3, numbers + 100, rank == 1 ? 10 : 100, MPI_INT, after(-1), 3,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CASE("other_collective") rank == 2 ? MPI_Barrier(MPI_COMM_WORLD) : MPI_Bcast(numbers, 2, MPI_INT, 0, MPI_COMM_WORLD);
  CASE("other_count") MPI_Allreduce(MPI_IN_PLACE, numbers, rank == 2 ? 3 : 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  CASE("left_out") if (rank != 1) MPI_Reduce(&rank, numbers, 1, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD);
  CASE("old_names") {
    MPI_Aint extent = 0;
    MPI_Datatype spaced;
    MPI_Type_hvector(2, 1, 16, MPI_INT, &spaced);
    MPI_Type_extent(spaced, &extent);
    if (rank == 0) printf("%ld\n", extent);
  }
  CASE("unsupported") MPI_Win_fence(0, MPI_WIN_NULL);
  CASE("bad_buffer") MPI_Send(numbers, 100000000, MPI_INT, after(1), 0, MPI_COMM_WORLD);
  CASE("no_such_rank") MPI_Send(numbers, 1, MPI_INT, size, 0, MPI_COMM_WORLD);
  CASE("abort") rank == 1 ? MPI_Abort(MPI_COMM_WORLD, 42) : MPI_Barrier(MPI_COMM_WORLD);
  CASE("crash") rank == 1 ? *(volatile int*)argv[2] : MPI_Barrier(MPI_COMM_WORLD);
  CASE("no_finalize") if (rank == 1) return 0;
  CASE("survive") survive();
  CASE("compute") compute();
  CASE("where") say_where();
  return MPI_Finalize();
}
