// Runs on a simulated Arm core. Each use of `registers` is a transaction that reaches your model.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

#include "gcd_registers.h"

int main() {
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open("/dev/uio0", O_RDWR), 0);
  if (page == MAP_FAILED) return std::perror("/dev/uio0"), 1;
  auto* registers = static_cast<volatile std::uint32_t*>(page);

  std::printf("identity %#x\n", registers[gcd::identity / 4]);
  registers[gcd::a / 4] = 1071;
  registers[gcd::b / 4] = 462;
  std::printf("a %u, b %u\n", registers[gcd::a / 4], registers[gcd::b / 4]);
  registers[gcd::control / 4] = gcd::interrupt_enable;
  registers[gcd::start / 4] = 1;
  usleep(10);
  std::printf("status %u\n", registers[gcd::status / 4]);
  std::printf("result %u (should be 21)\n", registers[gcd::result / 4]);
}
