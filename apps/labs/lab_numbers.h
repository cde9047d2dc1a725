#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>

// Marks a function for both the CPU and the GPU.
#ifdef __CUDACC__
#define ON_BOTH __host__ __device__
#else
#define ON_BOTH
#endif

/// What the labs' harnesses and their checks share.
namespace harness {

/// The same seed gives the same numbers, on the simulated cores and on the host.
struct Random {
  std::uint64_t state;

  std::uint32_t next() { return (state = state * 6364136223846793005 + 1442695040888963407) >> 32; }
  std::uint32_t between(std::uint32_t least, std::uint32_t most) { return least + next() % (most - least + 1); }
};

/// Many results in one number.
struct Digest {
  std::uint64_t value = 0;

  void add(std::uint64_t result) { value = (value ^ value >> 29) * 1000003 + result; }
};

/// A harness's last argument is a seed for its inputs, if `gpuvp lab check` runs it.
inline std::uint64_t seed_from(int argc, char** argv, int index) { return argc > index ? std::atoll(argv[index]) : 0; }

/// A check works out the right answer itself. Run by hand, a harness calls `expected` for it.
template <class Expected>
void print_answer(std::uint64_t answer, std::uint64_t seed, Expected expected) {
  std::printf("answer: %llu", static_cast<unsigned long long>(answer));
  std::puts(seed != 0 ? "" : answer == expected() ? ", which is right" : ", which is WRONG");
}

}  // namespace harness
