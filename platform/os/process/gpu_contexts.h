#pragma once

#include <map>
#include <optional>
#include <vector>

#include "models/gpu/device/context_owner.h"
#include "platform/os/gpu_driver.h"

namespace gpuvp::platform {

class Process;

struct GpuAccess {
  std::vector<std::uint32_t> gpus;  ///< the node's number of each device that the program sees
  models::ContextOptions options;
  models::Executor* executor = nullptr;
};

/// A process's contexts on its GPUs. Devices are numbered as the program sees them. Failures throw ErrnoError.
class GpuContexts : public models::ContextOwner {
 public:
  GpuContexts(Process& process, GpuAccess access) : process_(process), access_(std::move(access)) {}

  std::size_t device_count() const { return access_.gpus.size(); }
  /// Returns where the context's registers are mapped.
  std::uint64_t open(std::uint64_t device);
  void close(std::uint64_t device);
  void close_all();
  const GpuContext& at(std::uint64_t device) const;

  std::optional<models::BusRange> translate(std::uint64_t address, Bytes size, bool for_writing) override;
  void kernel_printed(std::string_view standard_output, std::string_view standard_error) override;
  void context_faulted(abi::Fault kind, std::string_view message) override;
  void backend_failed(abi::Fault kind, std::string_view message) override;

 private:
  void print(int descriptor, std::string_view text);

  Process& process_;
  GpuAccess access_;
  std::map<std::uint64_t, GpuContext> open_;
};

}  // namespace gpuvp::platform
