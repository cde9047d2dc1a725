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
    // Step 1: the device is not done yet.
    return at(gcd::result);
  }

  std::uint32_t by_interrupt(std::uint32_t a, std::uint32_t b) {
    // Step 2: sleep until the device interrupts.
    return by_polling(a, b);
  }

  std::uint32_t by_both(std::uint32_t a, std::uint32_t b) {
    // Step 3: be as quick as polling on short jobs, and as thrifty as the interrupt on long ones.
    return by_polling(a, b);
  }

 private:
  volatile std::uint32_t& at(gcd::Register offset) { return registers_[offset / 4]; }

  void start(std::uint32_t a, std::uint32_t b) {
    at(gcd::a) = a;
    at(gcd::b) = b;
    at(gcd::start) = 1;
  }

  int file_;
  volatile std::uint32_t* registers_;
};
