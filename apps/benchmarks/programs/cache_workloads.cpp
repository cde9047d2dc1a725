// Work that is hard on the cache model, for caches.py. Each prints a checksum. Usage: cache_workloads NAME
#include <array>
#include <atomic>
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

/// Every other instruction is a load, and those down a column miss the L1.
double matrix_product() {
  constexpr std::size_t size = 200;
  std::vector<int> left(size * size);
  std::iota(left.begin(), left.end(), 0);
  const std::vector<int> right(left.rbegin(), left.rend());
  std::vector<unsigned> product(size * size);
  for (int round = 0; round < 20; ++round) {
    for (std::size_t cell = 0; cell < product.size(); ++cell) {
      unsigned sum = product[cell];
      for (std::size_t k = 0; k < size; ++k)
        sum += static_cast<unsigned>(left[cell / size * size + k]) * right[k * size + cell % size];
      product[cell] = sum;
    }
  }
  return product[size + 1];
}

/// Three arrays of 8 MiB, so that every line comes from memory.
double streaming() {
  std::vector<double> a(1 << 20, 1);
  std::vector<double> b(a.size(), 2);
  std::vector<double> c(a.size(), 3);
  for (int round = 0; round < 60; ++round) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = b[i] + 0.5 * c[i];
    a.swap(c);
  }
  return c.back();
}

void add_one(std::atomic<long>& count) { count.fetch_add(1, std::memory_order_relaxed); }
void add_one(volatile long& count) { count = count + 1; }

/// Four threads add to counters that are `Stride` counters apart.
template <class Counter, std::size_t Stride, int Times>
double counters() {
  alignas(64) static std::array<Counter, 4 * Stride> counts;
  {
    std::vector<std::jthread> threads;
    for (std::size_t thread = 0; thread < 4; ++thread) {
      threads.emplace_back([thread] {
        for (int i = 0; i < Times; ++i) add_one(counts[thread * Stride]);
      });
    }
  }
  return static_cast<double>(std::accumulate(counts.begin(), counts.end(), 0L));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, double (*)()> workloads{{"matrix_product", matrix_product},
                                                      {"streaming", streaming},
                                                      {"padded_atomics", counters<std::atomic<long>, 8, 2'000'000>},
                                                      {"adjacent_atomics", counters<std::atomic<long>, 1, 2'000'000>},
                                                      {"adjacent_counters", counters<volatile long, 1, 20'000'000>}};
  if (argc > 1) std::printf("%.17g\n", workloads.at(argv[1])());
}
