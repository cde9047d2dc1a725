#pragma once

#include <array>

#include "gcd_registers.h"
#include "lab_numbers.h"

namespace jobs {

struct Operands {
  std::uint32_t a, b;
};
using List = std::array<Operands, 100>;

/// A short job takes the device at most 0.3 us, and a long one 100 to 300 us.
inline List make(bool are_long, std::uint64_t seed) {
  harness::Random random{seed};
  List list;
  for (Operands& job : list) {
    const std::uint32_t factor = random.between(1, 9999);
    job = {factor * (are_long ? random.between(20'000, 60'000) : random.between(1, 50)), factor * 2};
  }
  return list;
}

inline std::uint64_t right_answer(const List& list) {
  harness::Digest digest;
  for (const Operands& job : list) digest.add(gcd::solve(job.a, job.b).divisor);
  return digest.value;
}

}  // namespace jobs
