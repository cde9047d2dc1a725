#pragma once

#include <map>
#include <systemc>

#include "platform/os/clock.h"

namespace gpuvp::platform {

/// The operating system's clock, on SystemC's time.
class SystemcClock : public sc_core::sc_module, public Clock {
 public:
  explicit SystemcClock(const sc_core::sc_module_name& name);

  Time now() const override;
  Timer call_at(Time time, std::function<void()> action) override;
  void cancel(Timer timer) override;

  bool has_timers() const { return !timers_.empty(); }

 private:
  SC_HAS_PROCESS(SystemcClock);

  void fire();
  void arm();

  std::map<Timer, std::function<void()>> timers_;
  std::uint64_t timers_set_ = 0;
  sc_core::sc_event due_;
};

}  // namespace gpuvp::platform
