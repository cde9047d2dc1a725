#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "gcd_registers.h"

/// Each of the three functions has the device find a greatest common divisor, and returns it.
class Driver {
 public:
  Driver() {
    file_ = open("/dev/uio0", O_RDWR);
    registers_ = static_cast<std::uint32_t*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0));
  }

  std::uint32_t by_polling(std::uint32_t a, std::uint32_t b) {
    start(a, b);
    while (at(gcd::status) != gcd::done) {
    }
    return at(gcd::result);
  }

  std::uint32_t by_interrupt(std::uint32_t a, std::uint32_t b) {
    start(a, b);
    return sleep_for_result();
  }

  std::uint32_t by_both(std::uint32_t a, std::uint32_t b) {
    // Polling for as long as a sleep would cost is never more than twice as dear as the better choice.
    constexpr int polls_per_sleep = 30;
    start(a, b);
    for (int poll = 0; poll < polls_per_sleep; ++poll) {
      if (at(gcd::status) == gcd::done) return at(gcd::result);
    }
    return sleep_for_result();
  }

 private:
  volatile std::uint32_t& at(gcd::Register offset) { return registers_[offset / 4]; }

  void start(std::uint32_t a, std::uint32_t b) {
    at(gcd::a) = a;
    at(gcd::b) = b;
    at(gcd::start) = 1;
  }

  /// The line stays high for as long as the job is done, so one that ends before the sleep is not missed.
  std::uint32_t sleep_for_result() {
    at(gcd::control) = gcd::interrupt_enable;
    std::uint32_t word = 1;
    if (write(file_, &word, sizeof word) < 0 || read(file_, &word, sizeof word) < 0) return 0;
    at(gcd::control) = 0;
    return at(gcd::result);
  }

  int file_;
  volatile std::uint32_t* registers_;
};
