#pragma once

#include <vector>

#include "lab_numbers.h"

namespace workload {

constexpr std::uint32_t words = 4096;  ///< of memory, 32 bits each
constexpr int rounds = 300'000;
constexpr int compute_nanoseconds = 2;  ///< of each round
constexpr int memory_nanoseconds = 5;   ///< of each read or write

/// The processor's program. Each round reads a word, computes, and writes one.
template <class Port, class AfterRound>
std::uint64_t run(Port& port, std::uint64_t seed, AfterRound after_round) {
  harness::Random random{seed};
  harness::Digest digest;
  for (int round = 0; round < rounds; ++round) {
    digest.add(port.read(random.next() % words * 4) + seed + round);
    port.compute(compute_nanoseconds);
    port.write(random.next() % words * 4, static_cast<std::uint32_t>(digest.value));
    after_round(round + 1);
  }
  return digest.value;
}

/// When the processor has done this many rounds.
constexpr std::int64_t nanoseconds_after(std::int64_t done) {
  return done * (compute_nanoseconds + 2 * memory_nanoseconds);
}

inline std::uint64_t right_answer(std::uint64_t seed) {
  struct Plain {
    std::uint32_t read(std::uint64_t address) { return memory[address / 4]; }
    void write(std::uint64_t address, std::uint32_t value) { memory[address / 4] = value; }
    void compute(int /*nanoseconds*/) {}
    std::vector<std::uint32_t> memory = std::vector<std::uint32_t>(words);
  } plain;
  return run(plain, seed, [](int /*done*/) {});
}

}  // namespace workload
