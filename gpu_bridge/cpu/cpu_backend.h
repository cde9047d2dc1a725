#pragma once

#include <atomic>
#include <memory>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge {

struct CpuOptions {
  /// How many host threads run blocks; 0 is one for each core. No result depends on it.
  unsigned host_threads = 0;
  /// Once this is true, a running launch throws Interrupted. It has to outlive the back end.
  const std::atomic<bool>* stop = nullptr;
  /// False takes the portable path even on a host with AVX2. No result depends on it.
  bool use_avx2 = true;
};

/// A session that executes the program's PTX on this machine's cores. It has no thread between launches.
std::unique_ptr<Backend> make_cpu_backend(const CpuOptions& options = {});

}  // namespace gpuvp::bridge
