#pragma once

#include <cstdint>
#include <vector>

#include "platform/cluster/model/cluster.h"
#include "platform/cluster/model/fragmentation.h"

namespace gpuvp::platform::cluster {

/// Reads the cluster's Usage, and looks only at the nodes that have changed since it last did.
class UsageMeter {
 public:
  UsageMeter(const Workload& workload, Cluster& cluster);
  UsageMeter(const UsageMeter&) = delete;

  Usage read(std::size_t waiting_jobs);

 private:
  /// In millionths, which add up without drift.
  struct Amounts {
    std::int64_t gpus = 0;
    std::int64_t fragmented_gpus = 0;
    std::int64_t cpus = 0;
  };

  const Cluster& cluster_;
  Fragmentation fragmentation_;
  NodeSet changed_;
  std::vector<Amounts> by_node_;
  Amounts total_;
};

/// Usage over time, as means over equal spans. The spans double in length whenever there would be too many.
class UsageSeries {
 public:
  /// The usage from the last call's time until `time`.
  void extend_to(LogTime time, const Usage& usage);

  std::vector<Sample> samples() const;
  Usage mean() const;

 private:
  LogTime span_{15'625};  // doubles to a whole second
  LogTime end_{};
  std::vector<Usage> sums_;  // each times its seconds
};

}  // namespace gpuvp::platform::cluster
