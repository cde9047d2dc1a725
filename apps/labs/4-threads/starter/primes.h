#pragma once

#include <cstdint>

namespace primes {

struct Tally {
  volatile std::uint64_t found = 0;  // volatile, so that a progress display could watch them
  volatile std::uint64_t divisions = 0;
};

/// Tries one number, and counts in `tally` as it goes.
[[gnu::noinline]] inline void examine(std::uint32_t number, Tally& tally) {
  for (std::uint32_t divisor = 2; divisor * divisor <= number; ++divisor) {
    tally.divisions = tally.divisions + 1;
    if (number % divisor == 0) return;
  }
  tally.found = tally.found + 1;
}

inline Tally search_alone(std::uint32_t first, std::uint32_t end) {
  Tally tally;
  for (std::uint32_t number = first; number < end; ++number) examine(number, tally);
  return tally;
}

inline std::uint32_t end_for(std::uint64_t seed) { return 50'000 + seed % 4096; }
inline std::uint64_t answer_of(const Tally& tally) { return tally.divisions * 100'000 + tally.found; }

}  // namespace primes
