#pragma once

#include <atomic>

#include "base/units.h"

namespace gpuvp::apps {

/// While one exists, Ctrl-C, SIGTERM, SIGHUP and the time limit do not end gpuvp. They raise a flag that its child
/// processes see too, so that a run can stop and keep its results.
class StopRequest {
 public:
  StopRequest();
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest();

  void request_after(Time wall_clock_time) const;

  const std::atomic<bool>* flag() const;
  /// The first signal that came, or 0.
  int signal() const;
  bool timed_out() const;
};

}  // namespace gpuvp::apps
