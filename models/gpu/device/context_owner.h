#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/units.h"
#include "models/gpu/abi.h"
#include "models/gpu/sharing/sharing.h"

namespace gpuvp::models {

struct ContextOptions {
  /// With the tenant's name. Its `gpu_memory`, if it has one, is held from the start in place of a context's overhead.
  SharingRequest sharing;
  std::optional<Bytes> memory_limit;
};

/// A stretch of the bus's addresses.
struct BusRange {
  std::uint64_t address = 0;
  Bytes size;
};

/// The operating system's side of a context. Its calls must not wait. Those that tell of a failure may close contexts.
class ContextOwner {
 public:
  virtual ~ContextOwner() = default;

  /// Where the first byte of the range lies on the bus, and how many (at least one) follow it there without a break.
  /// None if the process may not use it so. This base class maps each address to itself.
  virtual std::optional<BusRange> translate(std::uint64_t address, Bytes size, bool /*for_writing*/) {
    return BusRange{address, size};
  }

  /// What a kernel printed, and its failed assertions, when it completes.
  virtual void kernel_printed(std::string_view /*standard_output*/, std::string_view /*standard_error*/) {}
  /// The context has failed, and the program is about to see that. `message` is what follows `tenant "x" failed: `.
  virtual void context_faulted(abi::Fault /*kind*/, std::string_view /*message*/) {}
  /// The back end is lost (`Fault::backend_lost`) or refuses the program (`Fault::backend_refused`). The context has
  /// failed, and the tenant should be ended, since nothing that it does can help.
  virtual void backend_failed(abi::Fault /*kind*/, std::string_view /*message*/) {}
};

}  // namespace gpuvp::models
