// Tests find their lines by the comments that name them.
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <csignal>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "../../../apps/programs/cases.h"

#define KEEP [[gnu::noipa]]

volatile long counter = 0;
volatile long limit = 7;
volatile bool goes_on = true;
std::atomic<long> shared_total = 0;
thread_local long own_number = 0;
pthread_barrier_t barrier;
std::mutex first_lock, second_lock;

KEEP long add(long first, long second) { return first + second; }
KEEP double scale(double value, int times) { return value * times; }
KEEP void visit(long round) { counter = counter + round; }
KEEP void meet(long number) { shared_total += number; }
KEEP long fibonacci(long index) { return index < 2 ? index : add(fibonacci(index - 1), fibonacci(index - 2)); }

/// It has labels for breakpoints, and returns the process id plus 42.
KEEP long raw_instructions() {
  long process = 0, value = 0, word = 41;
  int failed = 0;
  asm volatile(
      "mov x8, #172\n"
      ".global at_system_call\nat_system_call: svc #0\n"
      "mov %0, x0\n"
      ".global at_exclusive\nat_exclusive: ldxr %1, [%3]\n"
      "add %1, %1, #1\n"
      "stxr %w2, %1, [%3]\n"
      "cbnz %w2, at_exclusive\n"
      ".global past_exclusive\npast_exclusive:\n"
      : "=&r"(process), "=&r"(value), "=&r"(failed)
      : "r"(&word)
      : "x0", "x8", "memory");
  return process + word;
}

KEEP void in_threads(std::initializer_list<void* (*)(void*)> bodies) {
  std::vector<pthread_t> threads;
  pthread_barrier_init(&barrier, nullptr, bodies.size());
  for (const auto body : bodies) {
    const long number = static_cast<long>(threads.size()) + 1;
    pthread_create(&threads.emplace_back(), nullptr, body, reinterpret_cast<void*>(number));
  }
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

void sequence() {
  for (long round = 0; round < limit; ++round) visit(round);
  const long sum = add(counter, 100);
  const double product = scale(1.5, 4);
  std::printf("%ld %g %ld\n", sum, product, raw_instructions());
  std::exit(3);
}

void* meeting(void* argument) {
  own_number = reinterpret_cast<long>(argument) * 11;
  pthread_setname_np(pthread_self(), own_number == 11 ? "left" : "right");
  for (int round = 0; round < 20; ++round) {
    pthread_barrier_wait(&barrier);
    meet(own_number);
  }
  return nullptr;
}

void together() {
  in_threads({meeting, meeting});
  std::printf("%ld\n", shared_total.load());
}

/// What it leaves in `counter` depends on where each quantum ends.
void* racing(void* argument) {
  for (long round = 0; round < 1500; ++round) {
    const long seen = counter;
    counter = seen + fibonacci((round + reinterpret_cast<long>(argument)) % 9);
    if (round % 100 == 0) meet(round);
    if (round % 400 == 0) usleep(1);
  }
  return nullptr;
}

void race() {
  in_threads({racing, racing, racing});
  std::printf("%ld %ld\n", counter, shared_total.load());
}

KEEP void take_both(std::mutex& outer, std::mutex& inner) {
  const std::lock_guard one(outer);
  pthread_barrier_wait(&barrier);
  const std::lock_guard two(inner);  // second lock
}

void deadlock() {
  in_threads({[](void*) -> void* { return take_both(first_lock, second_lock), nullptr; },
              [](void*) -> void* { return take_both(second_lock, first_lock), nullptr; }});
}

[[gnu::always_inline]] inline void store(volatile long* place) {
  *place = 1;  // bad store
}

KEEP long store_and_count(volatile long* place) {
  store(place);  // inlined call
  return counter;
}

void crash() {
  counter = store_and_count(nullptr);  // outer call
}

KEEP void check(long value) {
  assert(value < 0);  // assertion
}

void failed_assertion() { check(limit); }

void uncaught() {
  throw std::runtime_error("nobody catches this");  // throw
}

KEEP long recurse(long depth) {
  return add(recurse(depth + 1), depth);  // recursion
}

void overflow() { counter = recurse(0); }

void null_call() {
  reinterpret_cast<void (*)()>(counter)();  // null call
  counter = 1;
}

void endless() {
  std::signal(SIGUSR1, [](int) { goes_on = false; });
  std::fclose(std::fopen("started", "w"));
  while (goes_on) counter = counter + 1;
}

/// Two instructions a round.
#define SPIN(rounds)    \
  long left = (rounds); \
  asm volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(left)::"cc")

KEEP void long_part() { SPIN(1500); }
KEEP void short_part() { SPIN(500); }

/// No part lasts a quantum, and each round ends in a system call, so samples at a quantum's end would see neither.
void parts() {
  for (int round = 0; round < 100; ++round) {
    long_part();
    short_part();
    getppid();
  }
  usleep(3000);
}

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(sequence), CASE(together), CASE(race), CASE(deadlock), CASE(crash), CASE(failed_assertion),
                   CASE(uncaught), CASE(overflow), CASE(null_call), CASE(endless), CASE(parts)});
}
