#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "platform/cluster/study.h"

namespace gpuvp::platform::cluster {

/// A job with a trace, as the GPU that it shares sees it.
struct Sharer {
  std::uint32_t gpu_type = 0;
  std::uint32_t trace = 0;
  std::uint32_t share = whole;   ///< its fraction, if the GPU's policy has a use for it
  std::uint32_t profile = none;  ///< of its slice, in the card's MIG profiles
  bool logged_on_slice = false;  ///< whether the log's run time is already that on such a slice

  auto operator<=>(const Sharer&) const = default;
};

/// Says what the jobs on one GPU do to each other.
class SharingModel {
 public:
  virtual ~SharingModel() = default;

  /// For each of `mix`, how many times its logged run time it takes there. The type of GPU has a description.
  virtual std::vector<double> slowdowns(std::span<const Sharer> mix) = 0;
};

}  // namespace gpuvp::platform::cluster
