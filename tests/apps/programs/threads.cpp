// Threads, locks and OpenMP.
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "cases.h"

std::mutex first_lock, second_lock;

namespace {

using namespace std::chrono_literals;

template <class Work>
void in_threads(int count, Work work) {
  std::vector<std::thread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
  for (std::thread& thread : threads) thread.join();
}

void compute(long instructions) {
  long count = instructions / 2;
  asm volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(count));
}

void counters() {
  long locked = 0;
  std::atomic<long> atomic = 0;
  in_threads(12, [&](int index) {
    static thread_local int own = 0;
    for (int i = 0; i < 2000; ++i) {
      atomic += index;
      const std::lock_guard guard(first_lock);
      locked += ++own;
    }
  });
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 100)
  for (int i = 1; i <= 10000; ++i) sum += i;
  std::printf("%ld %ld %.0f\n", locked, atomic.load(), sum);
}

/// Each waits for the last one without a system call, so it ends only if threads are preempted.
void spinners() {
  std::atomic<int> arrived = 0;
  in_threads(5, [&](int) {
    for (++arrived; arrived < 5;) {
    }
  });
}

void four_equal_jobs() {
  in_threads(4, [](int) { compute(25'000'000); });
}

void timed_wait() {
  std::condition_variable nobody_calls;
  std::unique_lock lock(first_lock);
  const auto start = std::chrono::system_clock::now();
  REQUIRE(nobody_calls.wait_until(lock, start + 5s) == std::cv_status::timeout);
  REQUIRE(nobody_calls.wait_for(lock, 5s) == std::cv_status::timeout);
  REQUIRE(std::chrono::system_clock::now() - start >= 10s && std::chrono::system_clock::now() - start < 10s + 1ms);
}

/// At many moments, so that the signal also meets the thread on its way into the sleep.
void cancellation() {
  for (long delay = 2; delay < 40'000; delay += 500) {
    pthread_t sleeper{};
    pthread_create(
        &sleeper, nullptr, [](void*) -> void* { return compute(5000), pause(), nullptr; }, nullptr);
    compute(delay);
    void* result = nullptr;
    REQUIRE(pthread_cancel(sleeper) == 0 && pthread_join(sleeper, &result) == 0 && result == PTHREAD_CANCELED);
  }
}

void introspection() {
  pthread_attr_t attributes;
  std::size_t stack_size = 0;
  REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0 &&
          pthread_attr_getstacksize(&attributes, &stack_size) == 0);
  REQUIRE(stack_size > 7 << 20);
  clockid_t clock = 0;
  timespec used{};
  compute(25'000'000);
  REQUIRE(pthread_getcpuclockid(pthread_self(), &clock) == 0 && clock_gettime(clock, &used) == 0 &&
          used.tv_nsec >= 10'000'000);
}

void affinity() {
  std::printf("%u cores, on core %d", std::thread::hardware_concurrency(), sched_getcpu());
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(3, &cores);
  REQUIRE(sched_setaffinity(0, sizeof cores, &cores) == 0);
  std::printf(", then %d", sched_getcpu());
}

[[gnu::noinline]] void take_both(std::mutex& one, std::mutex& other) {
  const std::lock_guard holding(one);
  usleep(1000);
  const std::lock_guard wanting(other);
}

void deadlock() {
  in_threads(2,
             [](int index) { index == 0 ? take_both(first_lock, second_lock) : take_both(second_lock, first_lock); });
}

void exit_while_others_run() {
  for (int index = 0; index < 6; ++index) std::thread([] { compute(1L << 50); }).detach();
  usleep(1000);
}

}  // namespace

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(counters), CASE(spinners), CASE(four_equal_jobs), CASE(timed_wait), CASE(cancellation),
                   CASE(introspection), CASE(affinity), CASE(deadlock), CASE(exit_while_others_run)});
}
