#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "base/units.h"

namespace gpuvp::platform {

/// Simulated time, and timers on it.
class Clock {
 public:
  /// When it is due, and a serial number: timers that are due together fire in the order in which they were set.
  using Timer = std::pair<Time, std::uint64_t>;

  virtual ~Clock() = default;

  virtual Time now() const = 0;
  /// `action` must not take simulated time. It runs later, even if `time` has passed.
  virtual Timer call_at(Time time, std::function<void()> action) = 0;
  /// Does nothing to a timer that has fired.
  virtual void cancel(Timer timer) = 0;
};

}  // namespace gpuvp::platform
