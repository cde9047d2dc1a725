// What the examples share. Its CUDA part is there under nvcc, and its MPI part if mpi.h was included first.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

/// The whole number at `argv[place]`, or `usual` if there is none. Anything else ends the program.
inline int argument(int argc, char** argv, int place, const char* name, int usual, int least, int most) {
  if (place >= argc) return usual;
  char* end = nullptr;
  const long value = std::strtol(argv[place], &end, 10);
  if (end != argv[place] && *end == '\0' && value >= least && value <= most) return static_cast<int>(value);
  std::fprintf(stderr, "argument %d, %s: expected a whole number from %d to %d, and found \"%s\"\n", place, name, least,
               most, argv[place]);
  std::exit(2);
}

/// The numbered draw of the generator SplitMix64. It is the same whichever rank or thread asks.
HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t number) {
  std::uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

class Stopwatch {
 public:
  /// Times go to standard error, so that standard output is the same on every machine.
  void print(const char* what, int repeats = 1) const {
    std::fprintf(stderr, "%s took %.1f us\n", what, (microseconds() - start_) / repeats);
  }

 private:
  static double microseconds() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
  }

  double start_ = microseconds();
};

/// Prints whether a claim about the result holds, and returns that.
inline bool verify(const char* claim, bool holds) {
  std::printf("%s: %s\n", claim, holds ? "right" : "WRONG");
  return holds;
}

#ifdef __CUDACC__

/// Ends the program if a CUDA call fails.
#define CHECK(call)                                                        \
  do {                                                                     \
    if (const cudaError_t status = (call)) {                               \
      std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status)); \
      std::exit(1);                                                        \
    }                                                                      \
  } while (false)

inline int blocks_for(int threads, int block_size) { return (threads + block_size - 1) / block_size; }

/// Owns GPU memory, which starts as zeros.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) {
    CHECK(cudaMalloc(&data_, size * sizeof(T)));
    if (size > 0) CHECK(cudaMemset(data_, 0, size * sizeof(T)));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }

  void upload(const std::vector<T>& host) {
    CHECK(cudaMemcpy(data_, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  }

  std::vector<T> download(std::size_t first, std::size_t count) const {
    std::vector<T> host(count);
    CHECK(cudaMemcpy(host.data(), data_ + first, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
  }
  std::vector<T> download() const { return download(0, size_); }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

#endif
#ifdef MPI_VERSION

/// Starts and ends MPI. In a CUDA program, the ranks of a node take its GPUs in turn.
struct World {
  World(int& argc, char**& argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#ifdef __CUDACC__
    const char* local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    int gpus = 0;
    CHECK(cudaGetDeviceCount(&gpus));
    CHECK(cudaSetDevice((local_rank != nullptr ? std::atoi(local_rank) : rank) % gpus));
#endif
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() { MPI_Finalize(); }

  /// Of `items` that are divided evenly, a rank has those from `first_of(rank, items)` on.
  int first_of(int owner, int items) const { return static_cast<int>(std::int64_t{items} * owner / size); }
  int share_of(int owner, int items) const { return first_of(owner + 1, items) - first_of(owner, items); }

  int next() const { return (rank + 1) % size; }
  int previous() const { return (rank + size - 1) % size; }

  int rank = 0, size = 0;
};

/// Rows divided among the ranks, as MPI_Scatterv and MPI_Gatherv want to hear of it.
struct Bands {
  Bands(const World& world, int rows, int row_length) {
    for (int rank = 0; rank < world.size; ++rank) {
      counts.push_back(world.share_of(rank, rows) * row_length);
      offsets.push_back(world.first_of(rank, rows) * row_length);
    }
  }

  std::vector<int> counts, offsets;
};

#endif
#if defined(MPI_VERSION) && defined(__CUDACC__)

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

/// Whether MPI is CUDA-aware. THROUGH_HOST in the environment makes the examples act as if it were not.
inline bool mpi_takes_gpu_memory() {
#if MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() == 1 && std::getenv("THROUGH_HOST") == nullptr;
#else
  return false;
#endif
}

/// GPU memory that is sent and received. An MPI that is not CUDA-aware gets a copy in the host's memory.
template <class T>
class MpiArray : public DeviceArray<T> {
 public:
  explicit MpiArray(std::size_t size) : DeviceArray<T>(size) {
    if (size > 0 && !mpi_takes_gpu_memory()) CHECK(cudaMallocHost(&copy_, size * sizeof(T)));
  }
  ~MpiArray() { cudaFreeHost(copy_); }

  T* for_mpi() const { return copy_ != nullptr ? copy_ : this->data(); }

  /// It also waits for the kernels, which no MPI does.
  void before_send(std::size_t first, std::size_t count) {
    if (copy_ != nullptr)
      CHECK(cudaMemcpyAsync(copy_ + first, this->data() + first, count * sizeof(T), cudaMemcpyDeviceToHost));
    CHECK(cudaDeviceSynchronize());
  }
  void before_send() { before_send(0, this->size()); }

  void after_receive(std::size_t first, std::size_t count) {
    if (copy_ != nullptr)
      CHECK(cudaMemcpy(this->data() + first, copy_ + first, count * sizeof(T), cudaMemcpyHostToDevice));
  }
  void after_receive() { after_receive(0, this->size()); }

 private:
  T* copy_ = nullptr;
};

#endif
