#pragma once

#include <cstdint>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

/// A bus or a memory that carries one line at a time. Cores run ahead of each other, so requests do not come in order
/// of time: the channel keeps a calendar, in which a late request can still take an early place that is free.
class Channel {
 public:
  explicit Channel(Time per_line);

  /// Books the first free place from `time` on, and returns the wait for it.
  Time book(Time time);

 private:
  struct Period {
    std::int64_t number = -1;
    std::int64_t lines = 0;
  };

  Time per_line_;
  std::int64_t lines_per_period_;
  Time period_;
  std::vector<Period> calendar_;  // a ring, far longer than cores are apart
};

}  // namespace gpuvp::models
