// The harness: main.cpp polling|interrupt|both short|long
#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>

#include "driver.h"
#include "jobs.h"

int main(int argc, char** argv) {
  const auto is = [&](int index, const char* word) { return argc > index && std::strcmp(argv[index], word) == 0; };
  const auto method = is(1, "polling")     ? &Driver::by_polling
                      : is(1, "interrupt") ? &Driver::by_interrupt
                      : is(1, "both")      ? &Driver::by_both
                                           : nullptr;
  if (method == nullptr || !(is(2, "short") || is(2, "long"))) {
    std::fputs("The arguments are: polling|interrupt|both short|long\n", stderr);
    return 2;
  }
  const std::uint64_t seed = harness::seed_from(argc, argv, 3);
  const jobs::List list = jobs::make(is(2, "long"), seed);

  Driver driver;
  harness::Digest digest;
  for (const jobs::Operands& job : list) digest.add((driver.*method)(job.a, job.b));

  harness::print_answer(digest.value, seed, [&] { return jobs::right_answer(list); });
  const void* page = mmap(nullptr, 4096, PROT_READ, MAP_SHARED, open("/dev/uio0", O_RDONLY), 0);
  std::printf("device steps: %u\n", static_cast<const volatile std::uint32_t*>(page)[gcd::steps / 4]);
}
