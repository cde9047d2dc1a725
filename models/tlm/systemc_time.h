#pragma once

#include <systemc>

#include "base/units.h"

namespace gpuvp::models {

// Time and SystemC's default resolution are both one picosecond.
inline sc_core::sc_time to_systemc(Time time) { return sc_core::sc_time::from_value(time.count()); }
inline Time from_systemc(const sc_core::sc_time& time) { return Time{static_cast<Time::rep>(time.value())}; }
inline Time systemc_now() { return from_systemc(sc_core::sc_time_stamp()); }

}  // namespace gpuvp::models
