#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "gpu_bridge/backend.h"
#include "models/gpu/abi.h"
#include "models/gpu/device/executor.h"

namespace gpuvp::models {

/// Managed and mapped memory: ranges that both the host and kernels use. The host's copy is the master. What has
/// changed there goes up before a kernel executes, and the bytes that the kernel changed come back when it completes.
class MirroredMemory {
 public:
  /// One piece of a range, before and after a kernel.
  struct Change {
    std::uint64_t host = 0;
    std::vector<std::byte> before, after;
  };
  using Changes = std::vector<Change>;

  /// The back end must hold zeros there, unless `initialised`, when the host gets what it holds.
  void add(const abi::Map& mapping, bool initialised, bridge::Backend& backend, HostMemory& host);
  void remove(std::uint64_t address);

  /// `in_flight` is what the kernels that have executed but not completed will bring back.
  void upload(std::span<Changes* const> in_flight, bridge::Backend& backend, HostMemory& host);
  /// Where the kernel has changed a byte that one in flight changed too, both bring back the later value.
  Changes collect(std::span<Changes* const> in_flight, bridge::Backend& backend);
  static void merge(const Changes& changes, HostMemory& host);

 private:
  struct Piece {
    std::uint64_t device = 0, host = 0, size = 0;
    std::vector<std::byte> held;  ///< what the back end holds; empty for zeros

    bool holds(std::span<const std::byte> bytes) const;
  };

  std::map<std::uint64_t, std::vector<Piece>> ranges_;
};

}  // namespace gpuvp::models
