#pragma once

#include <cstdint>
#include <map>

#include "base/units.h"

namespace gpuvp::platform {

class Thread;

/// The threads of one process that sleep on a word of its memory. They wake in order of arrival.
class Futexes {
 public:
  static constexpr std::uint32_t any_bit = ~0U;

  void wait(Thread& thread, std::uint64_t address, std::uint32_t bits, Time deadline);
  /// Wakes up to `count` threads that share one of `bits`, and returns how many.
  int wake(std::uint64_t address, int count, std::uint32_t bits = any_bit);

 private:
  struct Sleeper {
    Thread* thread;
    std::uint32_t bits;
  };

  std::multimap<std::uint64_t, Sleeper> sleepers_;
};

}  // namespace gpuvp::platform
