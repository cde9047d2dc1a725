#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

#include "platform/guest/cuda/errors.h"

namespace gpuvp::guest {

/// The accounts of a pool for cudaMallocAsync. What is freed goes back to the GPU at once, so that a stale pointer
/// faults. The accounts decide only whether an allocation costs the host the time of mapping memory.
struct MemoryPool {
  int device = 0;
  bool is_default = false;
  std::uint64_t release_threshold = 0;
  std::uint64_t used = 0, most_used = 0, reserved = 0, most_reserved = 0;
  std::array<int, 3> reuse_policies{1, 1, 1};
  std::map<int, cudaMemAccessFlags> peer_access;  ///< by device

  void take(std::uint64_t size) {
    used += size;
    reserved = std::max(reserved, used);
    most_used = std::max(most_used, used);
    most_reserved = std::max(most_reserved, reserved);
  }

  void trim_to(std::uint64_t size) { reserved = std::max(used, std::min(reserved, size)); }
};

}  // namespace gpuvp::guest
