#pragma once

#include <cstdint>

/// A device that finds the greatest common divisor of two numbers, by subtracting the smaller from the larger until
/// one is zero. Its registers are 32 bits wide, and all but `identity` are 0 at first.
namespace gcd {

enum Register : std::uint32_t {
  identity = 0x00,  ///< read only: `identity_value`
  a = 0x04,
  b = 0x08,
  control = 0x0c,  ///< has the bit `interrupt_enable`
  start = 0x10,    ///< a write starts a job on `a` and `b`, unless the device is busy. It reads as 0
  status = 0x14,   ///< read only: `busy` from a job's start, and `done` in its place from its end
  result = 0x18,   ///< read only: of the last job. Reading it clears `done`
  steps = 0x1c,    ///< read only: the subtractions of all finished jobs
};

constexpr std::uint32_t identity_value = 0x67636431;
constexpr std::uint32_t interrupt_enable = 1;  ///< the line is high while this and `done` are both set
constexpr std::uint32_t busy = 1;
constexpr std::uint32_t done = 2;

constexpr int access_nanoseconds = 100;  ///< of each read or write
constexpr int step_nanoseconds = 10;     ///< of each subtraction

struct Job {
  std::uint32_t divisor = 0;
  std::uint32_t subtractions = 0;
};

/// What the hardware finds, and in how many steps. A model need not take them one by one.
constexpr Job solve(std::uint32_t first, std::uint32_t second) {
  if (second == 0) return {first, 0};
  const Job rest = solve(second, first % second);
  return {rest.divisor, rest.subtractions + first / second};
}

}  // namespace gcd
