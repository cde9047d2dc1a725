#pragma once

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "primes.h"

constexpr int most_threads = 16;

/// One for each thread, in a cache line of its own.
struct alignas(64) PaddedTally : primes::Tally {};
inline PaddedTally tallies[most_threads];

/// Examines the numbers from `first` up to but not including `end`, on this many threads.
inline primes::Tally search(std::uint32_t first, std::uint32_t end, int thread_count) {
  // Long enough that the shared counter is seldom touched, and short enough that all threads end together.
  constexpr std::uint32_t chunk = 256;
  std::atomic<std::uint32_t> next{first};
  const auto work = [&](int index) {
    for (std::uint32_t start = 0; (start = next.fetch_add(chunk)) < end;) {
      const std::uint32_t stop = std::min(start + chunk, end);
      for (std::uint32_t number = start; number < stop; ++number) primes::examine(number, tallies[index]);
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
