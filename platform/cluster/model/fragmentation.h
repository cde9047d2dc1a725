#pragma once

#include <cstdint>
#include <vector>

#include "platform/cluster/model/node_state.h"

namespace gpuvp::platform::cluster {

/// How much of a node's free GPU share the log's typical job could not use (Weng et al., "Beware of Fragmentation",
/// USENIX ATC 2023). The typical jobs are the commonest kinds, by CPUs and GPUs, that make up 95% of the log.
class Fragmentation {
 public:
  /// A job with no GPU can use none of the free share.
  enum class Counting : std::uint8_t { all_jobs, gpu_jobs };

  Fragmentation(const Workload& workload, Counting counting);

  /// In GPUs.
  double of(const NodeState& node) const;

 private:
  struct TypicalJob {
    const GpuNeed* needs = nullptr;  ///< by GPU type
    std::uint32_t gpus = 0;
    std::uint32_t milli_cpus = 0;
    std::uint64_t count = 0;
  };

  std::vector<TypicalJob> typical_;  // those with the same needs are together
  std::uint64_t jobs_ = 0;           // that they stand for
};

}  // namespace gpuvp::platform::cluster
