#pragma once

#include <cmath>

#include "lab_numbers.h"

namespace problem {

/// About 2 MiB of them, and no multiple of two.
inline int sample_count(std::uint64_t seed) { return 260'001 + 2 * static_cast<int>(seed % 1000); }

ON_BOTH inline double filter(double sample) {
  for (int round = 0; round < 80; ++round) sample = fma(sample, 0.99, 0.25);
  return sample;
}

inline void fill(double* samples, int count, std::uint64_t seed) {
  harness::Random random{seed};
  for (int index = 0; index < count; ++index) samples[index] = random.next();
}

inline std::uint64_t answer_of(const double* samples, int count) {
  harness::Digest digest;
  for (int index = 0; index < count; ++index) digest.add(static_cast<std::uint64_t>(samples[index]));
  return digest.value;
}

inline std::uint64_t right_answer(std::uint64_t seed) {
  harness::Random random{seed};
  harness::Digest digest;
  for (int index = 0; index < sample_count(seed); ++index)
    digest.add(static_cast<std::uint64_t>(filter(random.next())));
  return digest.value;
}

}  // namespace problem
