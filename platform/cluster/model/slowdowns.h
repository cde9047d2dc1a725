#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "platform/cluster/model/sharing_model.h"
#include "platform/cluster/model/workload.h"

namespace gpuvp::platform::cluster {

/// Asks the sharing model about each mix once.
class Slowdowns {
 public:
  /// Stands for one Sharer. Jobs that the GPU cannot tell apart have the same.
  using Kind = std::uint32_t;

  Slowdowns(const Workload& workload, SharingModel& model) : workload_(workload), model_(model) {}

  /// None if, on that type of GPU, the job neither slows nor is slowed.
  std::optional<Kind> kind_of(JobId job, std::uint32_t gpu_type);
  /// That of `member`, which is one of `mix`. At least 1.
  double of(Kind member, std::vector<Kind> mix);
  std::size_t mixes() const { return mixes_.size(); }

 private:
  const Workload& workload_;
  SharingModel& model_;
  std::map<Sharer, Kind> kinds_;
  std::vector<Sharer> sharers_;  // by kind
  std::map<std::vector<Kind>, std::vector<double>> mixes_;
};

}  // namespace gpuvp::platform::cluster
