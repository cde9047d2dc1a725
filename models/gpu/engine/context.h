#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/gpu/engine/streams.h"
#include "models/gpu/operation.h"
#include "models/gpu/sharing/sharing.h"

namespace gpuvp::models {

/// Room on the SMs, in which one SM is `sm_room`. A block takes the part that its occupancy gives it.
using Room = std::uint64_t;
inline constexpr Room sm_room = Room{1} << 32;

/// What the engine's parts know of an open context.
struct Context {
  ContextId id{};
  std::string label;  ///< in the timeline
  GpuClient* client = nullptr;
  Partition partition;
  Streams streams;
  bool may_run = true;  ///< as its grant says

  std::vector<std::shared_ptr<Stream>> busy_streams;  ///< those with a job, by its ticket
  bool may_have_ready = false;                        ///< something happened that can meet a dependency
  std::optional<Time> due;                            ///< if the client tells it

  Room held = 0;          ///< by its running blocks
  Room started = 0;       ///< the same, with those that are preempted
  bool at_limit = false;  ///< scratch of the block scheduler
  std::uint32_t running_kernels = 0;
  std::uint32_t running_copies = 0;
};

}  // namespace gpuvp::models
