#pragma once

#include <thread>
#include <vector>

#include "primes.h"

constexpr int most_threads = 16;

/// One for each thread, so that none needs a lock.
alignas(64) inline primes::Tally tallies[most_threads];

/// Examines the numbers from `first` up to but not including `end`, on this many threads.
inline primes::Tally search(std::uint32_t first, std::uint32_t end, int thread_count) {
  const auto work = [=](int index) {
    for (std::uint32_t number = first + index; number < end; number += thread_count) {
      primes::examine(number, tallies[index]);
    }
  };
  std::vector<std::thread> threads;
  for (int index = 0; index < thread_count; ++index) threads.emplace_back(work, index);

  primes::Tally total;
  for (int index = 0; index < thread_count; ++index) {
    threads[index].join();
    total.found = total.found + tallies[index].found;
    total.divisions = total.divisions + tallies[index].divisions;
  }
  return total;
}
