#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.h"
#include "gpu_bridge/backend.h"
#include "models/gpu/device/executor.h"
#include "models/gpu/device/mirrored_memory.h"
#include "models/gpu/kernel_profile.h"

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
  std::optional<KernelProfile> profile;  ///< of the launches whose time was estimated
};

/// Runs one process's work on a back end. All the contexts of the process share it.
class BackendExecutor : public Executor {
 public:
  struct Options {
    /// Called at the first need, so that a process that uses no GPU starts no worker.
    std::function<std::unique_ptr<bridge::Backend>()> open_session;
    bridge::Watchdog watchdog;
    bridge::Checks checks;
    /// If set, sees each kernel's cost before the GPU does, and may change all of it but the name.
    std::function<void(const KernelKey&, KernelCost&)> review_cost;
  };

  explicit BackendExecutor(Options options);

  /// By demangled name, without the parameter list.
  const std::map<std::string, KernelTotal, std::less<>>& kernel_totals() const { return totals_; }
  /// Frees the back end, when the process has ended. The totals stay.
  void close_session();

  // A debugger's way to the GPU's own memory, outside any stream. Each is false if the back end refuses, as a replay
  // does.
  bool peek(std::uint64_t address, std::span<std::byte> bytes);
  bool poke(std::uint64_t address, std::span<const std::byte> bytes);

  KernelCost start_kernel(const KernelLaunch& launch, HostMemory& host) override;
  KernelEffects finish_kernel(const KernelLaunch& launch, HostMemory& host) override;
  void copy(const abi::Copy& command, std::span<const std::byte> payload, std::uint64_t stream_label,
            HostMemory& host) override;
  void fill(const abi::Fill& command, std::uint64_t stream_label) override;
  abi::Status map(const abi::Map& command, HostMemory& host) override;
  void unmap(std::uint64_t address) override;
  std::optional<abi::LoadModule::Answer> load(const bridge::ModuleImage& image, std::uint64_t variables_at) override;
  std::optional<KernelEntry> find_kernel(std::uint64_t module, std::string_view name) override;
  std::optional<abi::Range> find_variable(std::uint64_t module, std::string_view name) override;

 private:
  struct Kernel {
    const bridge::KernelInfo& info;
    bridge::ModuleId module{};
    std::uint32_t index = 0;  ///< in its module
    std::string name;
    KernelClass kind{};
  };

  /// A kernel that has executed, and has yet to complete in simulated time.
  struct Running {
    KernelEffects effects;
    MirroredMemory::Changes changes;
    KernelCost cost;
    std::optional<KernelProfile> profile;
  };

  Running execute(const Kernel& kernel, const KernelLaunch& launch, KernelCost& cost, HostMemory& host);
  /// `work` makes the calls of one operation of a stream.
  template <class Work>
  void as_operation(std::uint64_t stream_label, Work work);
  template <class Transfer>
  void for_each_row(std::uint64_t stream_label, std::uint64_t width, std::uint64_t height, Transfer transfer);
  template <class Access>
  bool for_debugger(Access access);
  bridge::Backend& backend();
  bool fault_is_on_its_way() const;

  Options options_;
  std::unique_ptr<bridge::Backend> backend_;
  std::optional<ContextFault> ruin_;  // why the session can no longer be used
  std::deque<bridge::ModuleInfo> modules_;
  std::deque<Kernel> kernels_;
  std::set<std::uint64_t> variable_addresses_;
  MirroredMemory mirrored_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Running> running_;  // by stream label and index
  std::map<std::string, KernelTotal, std::less<>> totals_;
  std::vector<std::byte> buffer_;
};

}  // namespace gpuvp::models
