#pragma once

#include <atomic>
#include <optional>

#include "base/units.h"

namespace gpuvp::apps {

/// While one exists, Ctrl-C, SIGTERM, SIGHUP and the time limit do not end gpuvp. They raise a flag that its child
/// processes see too, so that a run can stop and keep its results.
class StopRequest {
 public:
  /// `timeout` is in wall-clock time.
  explicit StopRequest(std::optional<Time> timeout);
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;
  ~StopRequest();

  const std::atomic<bool>* flag() const;
  /// The first signal that came, or 0.
  int signal() const;
  bool timed_out() const;
};

}  // namespace gpuvp::apps
