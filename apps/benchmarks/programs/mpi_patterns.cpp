// Times MPI's basic patterns, and prints a size in bytes and a figure on each line.
//   latency                  half a round trip between ranks 0 and 1, in microseconds
//   bandwidth                64 messages at a time from rank 0 to rank 1, in MB/s
//   allreduce BYTES          one sum of floats over all ranks, in microseconds
//   pairs BYTES              each rank of the lower half sends to one of the upper half, in microseconds
//   halo BYTES ROUNDS        exchanges with both neighbours and a short sum, in microseconds a round
#include <mpi.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace {

constexpr int largest_message = 4 << 20, window = 64;
int rank = 0, size = 0;

/// Pages that are never written cost the host nothing.
std::unique_ptr<char, void (*)(void*)> zeros(std::size_t bytes) {
  return {static_cast<char*>(std::calloc(bytes + 1, 1)), std::free};
}

/// Of the slowest rank, for one round.
template <class Round>
double microseconds(int rounds, Round round) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int done = 0; done < rounds; ++done) round();
  double took = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &took, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return took * 1e6 / rounds;
}

void print(int bytes, double figure) {
  if (rank == 0) std::printf("%d %.3f\n", bytes, figure);
}

void ping_pong(char* buffer, int bytes) {
  if (rank == 0) MPI_Send(buffer, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(buffer, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(buffer, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
}

void stream(char* buffer, int bytes) {
  std::array<MPI_Request, window> requests{};
  for (MPI_Request& request : requests) {
    rank == 0 ? MPI_Isend(buffer, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request)
              : MPI_Irecv(buffer, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
  }
  MPI_Waitall(window, requests.data(), MPI_STATUSES_IGNORE);
  rank == 0 ? MPI_Recv(buffer, 4, MPI_CHAR, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
            : MPI_Send(buffer, 4, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
}

void print_latencies(char* buffer, int largest) {
  for (int bytes = 0; bytes <= largest; bytes = bytes == 0 ? 1 : 2 * bytes) {
    print(bytes, microseconds(bytes < 65536 ? 50 : 4, [&] { ping_pong(buffer, bytes); }) / 2);
  }
}

void print_bandwidths(char* buffer, int largest) {
  microseconds(1, [&] { stream(buffer, 1); });  // the first requests are allocated
  for (int bytes = 1; bytes <= largest; bytes *= 2) {
    print(bytes, 1.0 * window * bytes / microseconds(bytes < 65536 ? 8 : 1, [&] { stream(buffer, bytes); }));
  }
}

void send_across(char* buffer, int bytes) {
  const int half = size / 2;
  if (rank < half) MPI_Send(buffer, bytes, MPI_CHAR, rank + half, 0, MPI_COMM_WORLD);
  if (rank >= half && rank < 2 * half)
    MPI_Recv(buffer, bytes, MPI_CHAR, rank - half, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void exchange_halos(char* buffer, int bytes) {
  for (const int step : {1, size - 1}) {
    MPI_Sendrecv(buffer, bytes, MPI_CHAR, (rank + step) % size, 0, buffer + bytes, bytes, MPI_CHAR,
                 (rank + size - step) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  double residual = rank;
  MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const std::string_view pattern = argc > 1 ? argv[1] : "";
  const int given = argc > 2 ? std::atoi(argv[2]) : largest_message;
  const auto memory = zeros(std::size_t{2} * given);
  char* buffer = memory.get();

  if (pattern == "latency" && size == 2) {
    print_latencies(buffer, given);
  } else if (pattern == "bandwidth" && size == 2) {
    print_bandwidths(buffer, given);
  } else if (pattern == "allreduce") {
    print(given,
          microseconds(1, [&] { MPI_Allreduce(MPI_IN_PLACE, buffer, given / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); }));
  } else if (pattern == "pairs") {
    print(given, microseconds(1, [&] { send_across(buffer, given); }));
  } else if (pattern == "halo" && argc > 3) {
    print(given, microseconds(std::atoi(argv[3]), [&] { exchange_halos(buffer, given); }));
  } else {
    if (rank == 0)
      std::fprintf(stderr, "See the top of mpi_patterns.cpp for its arguments. latency and bandwidth take two ranks\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  return MPI_Finalize();
}
