#pragma once

#include <unistd.h>

namespace gpuvp::tests {

/// Whether `condition` comes to hold within two minutes, which leaves time to spare on a loaded host.
template <class Condition>
bool eventually(Condition condition) {
  for (int tries = 0; tries < 12'000; ++tries) {
    if (condition()) return true;
    ::usleep(10'000);
  }
  return false;
}

}  // namespace gpuvp::tests
