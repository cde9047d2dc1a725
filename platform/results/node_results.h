#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/units.h"
#include "models/network/description.h"

namespace gpuvp::platform {

/// What a node has done since the start. The difference of two is what it did between them.
struct NodeActivity {
  double core_seconds = 0, gpu_seconds = 0;  ///< busy, as a mean over its cores and over its GPUs
  double rank_seconds = 0;                   ///< summed over its processes
  double communication_seconds = 0;          ///< the part of that in which they waited for messages
  models::NodeTraffic traffic;

  double compute_seconds() const { return rank_seconds - communication_seconds; }
};

/// All the nodes at one time.
struct ActivitySample {
  Time time{};
  std::vector<NodeActivity> nodes;
};

struct NodeResult {
  enum class State : std::uint8_t { absent, up, failed };

  State state = State::up;  ///< at the end
  NodeActivity activity;
};

/// One process of a tenant.
struct RankResult {
  std::uint32_t node = 0;
  std::vector<std::uint32_t> gpus;  ///< as its node numbers them
  std::optional<Time> finish;
  bool is_lost = false;  ///< with its node
  std::uint64_t messages = 0;
  Bytes sent;
  Time communicating{};
};

}  // namespace gpuvp::platform
