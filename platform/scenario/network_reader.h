#pragma once

#include <cstddef>
#include <vector>

#include "platform/scenario/network_spec.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

NetworkSpec read_network(const Setting& network);

/// All of one event but its time and its node.
NodeEvent read_event_action(const Setting& setting);

/// In order of time, and then as they are written.
std::vector<NodeEvent> read_events(const Setting& events, std::size_t node_count);

}  // namespace gpuvp::platform
