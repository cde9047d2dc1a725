#include "platform/os/process/futexes.h"

#include <cerrno>

#include "platform/os/process/thread.h"

namespace gpuvp::platform {

void Futexes::wait(Thread& thread, std::uint64_t address, std::uint32_t bits, Time deadline) {
  const auto place = sleepers_.emplace(address, Sleeper{&thread, bits});
  thread.sleep({.futex = address,
                .deadline = deadline,
                .at_deadline = [] { return -ETIMEDOUT; },
                .on_end = [this, place] { sleepers_.erase(place); }});
}

int Futexes::wake(std::uint64_t address, int count, std::uint32_t bits) {
  int woken = 0;
  for (auto [next, end] = sleepers_.equal_range(address); next != end && woken < count;) {
    const Sleeper sleeper = next++->second;
    if ((sleeper.bits & bits) == 0) continue;
    sleeper.thread->wake(0);
    ++woken;
  }
  return woken;
}

}  // namespace gpuvp::platform
