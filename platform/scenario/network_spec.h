#pragma once

#include <cstdint>
#include <optional>

#include "models/network/description.h"

namespace gpuvp::platform {

struct NetworkSpec {
  models::NetworkDescription links;
  /// Between the GPUs of a node. Without it, they reach each other over PCIe.
  std::optional<models::LinkDescription> nvlink;
  Time message_cost{};  ///< what sending or receiving one takes of a core, beside the MPI library's instructions
  Time failure_detection = 1ms;  ///< from a node's failure until the others know
};

/// InfiniBand between nodes, and PCIe within them.
NetworkSpec default_network();

/// Something that happens to a node. One whose first event is `join` is absent until then.
struct NodeEvent {
  enum class Action : std::uint8_t { join, slow, fail };

  Time at{};
  std::uint32_t node = 0;
  Action action = Action::fail;
  double factor = 1;  ///< `slow`: from now on its cores and kernels take this many times their usual time
};

}  // namespace gpuvp::platform
