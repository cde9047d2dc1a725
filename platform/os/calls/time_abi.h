#pragma once

#include <cstdint>

#include "base/units.h"
#include "platform/os/errno_error.h"

namespace gpuvp::platform {

/// struct timespec (in nanoseconds) or struct timeval (in microseconds).
template <class Fraction>
struct SplitTime {
  std::int64_t seconds = 0;
  std::int64_t fraction = 0;

  /// `epoch` is in seconds: the wall clock's is too far back for a Time.
  static SplitTime of(Time time, std::int64_t epoch = 0) { return {epoch + time / 1s, time % 1s / Fraction{1}}; }

  /// Zero if it is before `epoch`, and `never` if it is out of reach.
  Time since(std::int64_t epoch = 0) const {
    if (seconds < 0 || fraction < 0 || fraction >= 1s / Fraction{1}) throw ErrnoError(EINVAL);
    if (seconds < epoch) return {};
    return seconds - epoch >= never / 1s ? never : std::chrono::seconds(seconds - epoch) + Fraction(fraction);
  }
};
using TimeSpec = SplitTime<std::chrono::nanoseconds>;
using TimeValue = SplitTime<std::chrono::microseconds>;

}  // namespace gpuvp::platform
