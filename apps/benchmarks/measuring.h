#pragma once

#include <fmt/core.h>
#include <sys/resource.h>

#include <ctime>
#include <exception>
#include <string_view>

#include "base/units.h"

namespace gpuvp::apps {

/// `clock` is CLOCK_MONOTONIC for wall-clock time, or CLOCK_PROCESS_CPUTIME_ID for this process's processor time.
template <class Work>
double seconds_for(clockid_t clock, const Work& work) {
  timespec start{}, end{};
  ::clock_gettime(clock, &start);
  work();
  ::clock_gettime(clock, &end);
  return static_cast<double>(end.tv_sec - start.tv_sec) + static_cast<double>(end.tv_nsec - start.tv_nsec) / 1e9;
}

struct Usage {
  double seconds = 0;  ///< of the processor
  Bytes peak_memory;
};

/// `whose` is RUSAGE_SELF, or RUSAGE_CHILDREN for the child processes that have ended.
inline Usage usage_so_far(int whose = RUSAGE_SELF) {
  rusage usage{};
  ::getrusage(whose, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime), {static_cast<std::uint64_t>(usage.ru_maxrss) * 1024}};
}

/// A benchmark's exit code: 0 if `measure` returns that its targets are met, 1 if not, and 2 if it throws.
template <class Measure>
int run_benchmark(std::string_view name, const Measure& measure) {
  try {
    return measure() ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return 2;
  }
}

}  // namespace gpuvp::apps
