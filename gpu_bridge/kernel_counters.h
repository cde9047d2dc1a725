#pragma once

#include <cstdint>

namespace gpuvp::bridge {

/// What the `cpu` back end saw while it ran one kernel. The GPU model estimates the kernel's time from it.
struct KernelCounters {
  std::uint64_t warp_instructions = 0;

  bool operator==(const KernelCounters&) const = default;

  /// Calls `visit(name, counter)` for each counter, so that the protocol and the results need no list of their own.
  template <class Counters, class Visit>
  static void for_each(Counters& counters, Visit visit) {
    visit("warp_instructions", counters.warp_instructions);
  }
};

}  // namespace gpuvp::bridge
