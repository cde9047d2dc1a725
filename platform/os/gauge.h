#pragma once

#include "base/units.h"

namespace gpuvp::platform {

/// Counts something that comes and goes, and adds the count up over time.
class Gauge {
 public:
  void change(Time now, int by) {
    seconds_ = seconds_until(now);
    since_ = now;
    level_ += by;
  }
  double seconds_until(Time now) const { return seconds_ + level_ * to_seconds(now - since_); }

 private:
  int level_ = 0;
  Time since_{};
  double seconds_ = 0;
};

/// The ranks on one node, of MPI jobs and of traces.
struct RankGauges {
  Gauge running;
  Gauge communicating;  ///< those among them that wait for a message or a collective
};

}  // namespace gpuvp::platform
