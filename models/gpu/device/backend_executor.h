#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/units.h"
#include "gpu_bridge/backend.h"
#include "models/gpu/device/executor.h"

namespace gpuvp::models {

/// Names one launch of a process, on any of its GPUs and whatever the timing.
struct KernelKey {
  std::uint64_t stream = 0;  ///< its label
  std::uint64_t index = 0;
  std::string_view name;
};

/// The completed launches of one kernel.
struct KernelTotal {
  std::uint64_t launches = 0;
  Time time_alone{};
  CostSource source = CostSource::estimated;
};

/// Runs one process's work on a back end. All the contexts of the process share it.
class BackendExecutor : public Executor {
 public:
  struct Options {
    /// Called at the first need, so that a process that uses no GPU starts no worker.
    std::function<std::unique_ptr<bridge::Backend>()> open_session;
    bridge::Watchdog watchdog;
    /// If set, sees each kernel's cost before the GPU does, and may change all of it but the name.
    std::function<void(const KernelKey&, KernelCost&)> review_cost;
  };

  explicit BackendExecutor(Options options);
  ~BackendExecutor() override;

  /// By demangled name, without the parameter list.
  const std::map<std::string, KernelTotal, std::less<>>& kernel_totals() const;
  /// Frees the back end, once the process's contexts are closed. The totals stay.
  void close_session();
};

}  // namespace gpuvp::models
