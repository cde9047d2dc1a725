#include "platform/machine/systemc_clock.h"

#include <algorithm>

#include "models/tlm/systemc_time.h"

namespace gpuvp::platform {

SystemcClock::SystemcClock(const sc_core::sc_module_name& name) : sc_module(name) {
  SC_METHOD(fire);
  sensitive << due_;
}

Time SystemcClock::now() const { return models::systemc_now(); }

Clock::Timer SystemcClock::call_at(Time time, std::function<void()> action) {
  const Timer timer{std::max(time, now()), timers_set_++};
  timers_.emplace(timer, std::move(action));
  arm();
  return timer;
}

void SystemcClock::cancel(Timer timer) {
  if (timers_.erase(timer) > 0) arm();
}

void SystemcClock::fire() {
  while (!timers_.empty() && timers_.begin()->first.first <= now()) timers_.extract(timers_.begin()).mapped()();
  arm();
}

void SystemcClock::arm() {
  due_.cancel();
  if (!timers_.empty()) due_.notify(models::to_systemc(timers_.begin()->first.first - now()));
}

}  // namespace gpuvp::platform
