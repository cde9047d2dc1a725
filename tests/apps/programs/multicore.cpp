// Programs for the tests of caches and schedulers. Usage: multicore CASE [ARGUMENTS]
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "cases.h"

constexpr int threads = 4;
constexpr int longs_per_line = 8;

alignas(64) volatile long plain_counters[threads * longs_per_line];
alignas(64) std::atomic<long> atomic_counters[threads * longs_per_line];

[[gnu::noinline]] void count_plainly(volatile long& counter, int times) {
  for (int i = 0; i < times; ++i) counter = counter + 1;
}

[[gnu::noinline]] void count_atomically(std::atomic<long>& counter, int times) {
  for (int i = 0; i < times; ++i) counter.fetch_add(1, std::memory_order_relaxed);
}

[[gnu::noinline]] void only_store(volatile long& counter, int times) {
  for (int i = 0; i < times; ++i) counter = i + 1;
}

namespace {

double nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

/// Returns the nanoseconds that they took.
template <class Work>
double in_threads(int count, Work work) {
  const double start = nanoseconds();
  std::vector<std::thread> workers;
  for (int index = 0; index < count; ++index) workers.emplace_back(work, index);
  for (std::thread& worker : workers) worker.join();
  return nanoseconds() - start;
}

/// Prints the time with counters a line apart, and then with counters `stride` longs apart.
void counters(std::string_view kind, int stride) {
  constexpr int times = 100'000;
  auto* heap = static_cast<long*>(std::aligned_alloc(64, sizeof plain_counters));
  for (const int apart : {longs_per_line, stride}) {
    const auto work = [&](int thread) {
      if (kind == "plain") count_plainly(plain_counters[thread * apart], times);
      if (kind == "stores") only_store(plain_counters[thread * apart], times);
      if (kind == "atomic") count_atomically(atomic_counters[thread * apart], times);
      if (kind == "heap") count_plainly(heap[thread * apart], times);
    };
    std::printf("%.0f ", in_threads(threads, work));
  }
  long total = 0;
  for (const std::atomic<long>& counter : atomic_counters) total += counter;
  REQUIRE(kind != "atomic" || total == 2L * threads * times);
}

/// Prints the time of a load in a chain that goes round `kibibytes`.
void chase(std::size_t kibibytes) {
  struct alignas(64) Link {
    Link* volatile next;
  };
  constexpr std::size_t steps = 100'000;
  std::vector<Link> links(kibibytes * 1024 / sizeof(Link));
  for (std::size_t i = 0; i < links.size(); ++i) links[i].next = &links[(i + 1) % links.size()];
  const Link* at = links.data();
  for (std::size_t step = 0; step < 2 * links.size(); ++step) at = at->next;
  const double start = nanoseconds();
#pragma GCC unroll 32
  for (std::size_t step = 0; step < steps; ++step) at = at->next;
  std::printf("%.3f ", (nanoseconds() - start) / steps);
}

/// Prints the bytes per nanosecond that `count` threads read from memory together.
void stream(int count) {
  constexpr std::size_t longs = 1 << 18;
  const auto* data = static_cast<volatile long*>(std::calloc(count * longs, sizeof(long)));
  const double time = in_threads(count, [&](int thread) {
    for (std::size_t i = 0; i < longs; i += longs_per_line) data[thread * longs + i];
  });
  std::printf("%.3f ", static_cast<double>(count * longs * sizeof(long)) / time);
}

/// Threads that work together through a queue, a barrier, a spin lock and atomics. The result is one number.
void race_free() {
  constexpr int workers = 9;
  constexpr std::uint64_t items = 300;
  std::mutex mutex;
  std::condition_variable filled;
  std::deque<std::uint64_t> queue;
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, workers);
  std::atomic_flag spin_lock = ATOMIC_FLAG_INIT;
  std::atomic<std::uint64_t> sum = 0;
  std::atomic<std::uint64_t> product = 1;
  std::uint64_t guarded = 0;
  std::vector<double> partial(workers);

  in_threads(workers, [&](int thread) {
    for (std::uint64_t item = 0; item < items; ++item) {
      std::unique_lock lock(mutex);
      if (thread % 3 == 0) {
        queue.insert(queue.end(), {item * thread, item + thread});
        filled.notify_all();
        continue;
      }
      filled.wait(lock, [&] { return !queue.empty(); });
      sum += queue.front() * queue.front();
      queue.pop_front();
    }
    pthread_barrier_wait(&barrier);
    for (std::uint64_t item = 0; item < items; ++item) {
      partial[thread] += static_cast<double>(sum % 1000) / static_cast<double>(item + thread + 1);
      for (std::uint64_t old = product; !product.compare_exchange_weak(old, old * (2 * item + 1));) continue;
      while (spin_lock.test_and_set(std::memory_order_acquire)) sched_yield();
      guarded += item ^ thread;
      spin_lock.clear(std::memory_order_release);
    }
  });
  std::printf("%lu %lu %lu", sum.load(), product.load(), guarded);
  for (const double value : partial) std::printf(" %a", value);
}

void compute(double milliseconds) {
  const double end = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1e6;
  for (volatile long counter = 0; nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end;) count_plainly(counter, 1000);
}

/// Prints the core time that a thread with this nice value and one without have had after 20 ms.
void shares(int nice_value) {
  const double end = nanoseconds() + 20e6;
  double had[2] = {};
  in_threads(2, [&](int thread) {
    if (thread == 0) REQUIRE(nice(nice_value) == nice_value);
    while (nanoseconds() < end) compute(0.01);
    had[thread] = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  });
  std::printf("%.0f %.0f", had[0], had[1]);
}

/// Prints how late a real-time thread wakes beside one that computes.
void wake_in_real_time() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
  pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
  const sched_param parameters{10};
  REQUIRE(pthread_attr_setschedparam(&attributes, &parameters) == 0);
  const auto sleep_and_tell = [](void*) -> void* {
    REQUIRE(sched_getscheduler(0) == SCHED_FIFO);
    const double due = nanoseconds() + 1e5;
    usleep(100);
    std::printf("%.0f", nanoseconds() - due);
    return nullptr;
  };
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &attributes, sleep_and_tell, nullptr) == 0);
  compute(8);
  pthread_join(thread, nullptr);
}

void priority_calls() {
  REQUIRE(sched_get_priority_min(SCHED_FIFO) == 1 && sched_get_priority_max(SCHED_RR) == 99);
  REQUIRE(setpriority(PRIO_PROCESS, 0, 100) == 0 && getpriority(PRIO_PROCESS, 0) == 19);
  REQUIRE(setpriority(PRIO_PROCESS, 77, 0) == -1 && errno == ESRCH);
  sched_param parameters{5};
  REQUIRE(sched_setscheduler(0, SCHED_OTHER, &parameters) == -1 && errno == EINVAL);
  REQUIRE(sched_setscheduler(0, 4, &parameters) == -1 && errno == EINVAL);
  REQUIRE(pthread_setschedparam(pthread_self(), SCHED_RR, &parameters) == 0);
  in_threads(1, [&](int) {
    timespec slice{};
    REQUIRE(sched_getparam(0, &parameters) == 0 && parameters.sched_priority == 5 &&
            getpriority(PRIO_PROCESS, 0) == 19);
    REQUIRE(sched_rr_get_interval(0, &slice) == 0 && slice.tv_nsec == 3'000'000);
  });
}

/// Prints the core that the program starts on, and the time of the same work on each core that it may use.
void visit_cores() {
  std::printf("%d ", sched_getcpu());
  for (int core = 0; core < sysconf(_SC_NPROCESSORS_ONLN); ++core) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(core, &set);
    if (pthread_setaffinity_np(pthread_self(), sizeof set, &set) != 0) continue;
    REQUIRE(sched_getcpu() == core);
    const double start = nanoseconds();
    count_plainly(plain_counters[0], 100'000);
    std::printf("%.0f ", nanoseconds() - start);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argv[1];
  if (name == "counters") counters(argv[2], std::atoi(argv[3]));
  if (name == "race_free") race_free();
  if (name == "real_time") wake_in_real_time();
  if (name == "priority_calls") priority_calls();
  if (name == "visit_cores") visit_cores();
  for (int argument = 2; argument < argc; ++argument) {
    const int number = std::atoi(argv[argument]);
    if (name == "chase") chase(number);
    if (name == "stream") stream(number);
    if (name == "shares") shares(number);
    if (name == "compute") compute(number);
  }
}
