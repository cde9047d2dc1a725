#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "platform/traces/collective.h"

namespace gpuvp::platform {

/// One rank's calls in one group, in their order.
using RankCalls = std::vector<const TraceCollective*>;

/// A capture that starts or stops in mid-step has calls at its ends whose partners it missed. Where the ranks were
/// timed by one clock, this leaves each with the calls that ran together with all the others'. It returns how many it
/// took away. If the times do not tell, it changes nothing.
std::size_t keep_common_calls(std::span<RankCalls> ranks);

}  // namespace gpuvp::platform
