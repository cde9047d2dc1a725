// The harness: main.cpp THREADS. With 0 it searches without your code.
#include "lab_numbers.h"
#include "primes.h"
#include "search.h"

int main(int argc, char** argv) {
  const int threads = argc > 1 ? std::atoi(argv[1]) : -1;
  if (threads < 0 || threads > most_threads) {
    std::fprintf(stderr, "The argument is a number of threads, from 0 to %d\n", most_threads);
    return 2;
  }
  const std::uint64_t seed = harness::seed_from(argc, argv, 2);
  const std::uint32_t end = primes::end_for(seed);
  const primes::Tally tally = threads == 0 ? primes::search_alone(2, end) : search(2, end, threads);
  // The answer for seed 0 is known. Searching again for it would add to the time.
  harness::print_answer(primes::answer_of(tally), seed, [] { return 105597505133ULL; });
}
