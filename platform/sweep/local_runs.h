#pragma once

#include <cstddef>

#include "platform/sweep/sweep.h"

namespace gpuvp::platform::sweep {

/// Runs the waiting points on this machine. If it is stopped, so are they.
void run_here(Sweep& sweep, std::size_t most_at_once, const Watch& watch);

}  // namespace gpuvp::platform::sweep
