#pragma once

#include <cstddef>
#include <vector>

#include "platform/scenario/network_spec.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

/// What NCCL's all-reduce reaches between eight A100s, and its least time there over the ring's 14 steps.
inline constexpr models::LinkDescription default_nvlink{{235e9}, 2500ns};

NetworkSpec read_network(const Setting& network);

/// All of one event but its time and its node.
NodeEvent read_event_action(const Setting& setting);
/// `count` is of the events up to and with `event`, which has one for each of its nodes.
void check_event_count(const Setting& event, std::size_t count);

/// In order of time, and then as they are written.
std::vector<NodeEvent> read_events(const Setting& events, std::size_t node_count);

}  // namespace gpuvp::platform
