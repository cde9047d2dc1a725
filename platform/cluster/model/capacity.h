#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "platform/cluster/model/inventory.h"

namespace gpuvp::platform::cluster {

/// What a set of nodes could hold if they were idle.
class Capacity {
 public:
  /// Of all of `nodes`.
  Capacity(const Workload& workload, std::span<const Node> nodes)
      : study_(workload.study()), idle_(nodes), verdicts_(workload.shapes().size()) {}

  void include(std::uint32_t node, bool is_included);
  bool holds(const Shape& shape);
  /// Gives the status `never_fits` to a job whose shape it does not hold, and the reason.
  void refuse(const Shape& shape, JobOutcome& job, std::vector<std::string>& reasons);

 private:
  struct Verdict {
    std::uint64_t version = 0;  ///< of the set of nodes that it is for
    bool holds = false;
    std::uint32_t reason = none;
  };

  std::string why_not(const Shape& shape) const;

  const Study& study_;
  Inventory idle_;
  std::uint64_t version_ = 1;
  std::vector<Verdict> verdicts_;  // by shape
  std::map<std::string, std::uint32_t> reasons_;
};

}  // namespace gpuvp::platform::cluster
