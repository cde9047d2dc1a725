#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

struct LinkDescription {
  Bandwidth bandwidth;  ///< in each direction
  Time latency{};
};

/// The network between nodes.
struct NetworkDescription {
  /// Each node's own, with the latency of an empty message from one interface, through one switch, to another.
  LinkDescription link;
  Time switch_latency{};  ///< the part of that which each further switch adds again

  /// A message is copied from buffer to buffer on its way, and until it is long enough for those steps to overlap, they
  /// add to its latency: its size at this rate, but at most `longest_fill`.
  Bandwidth fill_rate;
  Time longest_fill{};

  /// With more nodes than this, there is a switch for each so many, and a spine above them.
  std::uint32_t nodes_per_switch = UINT32_MAX;
  double oversubscription = 1;  ///< a switch's bandwidth to its nodes, over that to the spine
  /// Whether an interface reaches GPU memory by itself. If not, such bytes rest in the host's memory on their way.
  bool gpudirect = false;
};

struct GpuLinks {
  LinkDescription pcie;
  std::optional<LinkDescription> nvlink;  ///< if it reaches the other GPUs of its node by that
  Bandwidth own_memory;                   ///< of a copy within it
};

/// What one node has to offer messages: the links of each of its GPUs.
using NodeLinks = std::vector<GpuLinks>;

/// What has reached or left one node's processes.
struct NodeTraffic {
  std::uint64_t messages_sent = 0, messages_received = 0;
  Bytes sent, received;
  double latency_seconds = 0;  ///< of those received, summed: from `send` to the arrival
};

}  // namespace gpuvp::models
