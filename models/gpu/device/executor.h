#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/units.h"
#include "models/gpu/abi.h"
#include "models/gpu/description.h"
#include "models/gpu/kernel_cost.h"

namespace gpuvp::bridge {
struct ModuleImage;
}

namespace gpuvp::models {

/// Fails the context whose command was being carried out.
class ContextFault : public Error {
 public:
  ContextFault(abi::Fault kind, const std::string& message) : Error(message), kind_(kind) {}
  abi::Fault kind() const { return kind_; }

 private:
  abi::Fault kind_;
};

/// A process's memory, as DMA reaches it. Both calls throw a ContextFault at an address that the process cannot use so.
class HostMemory {
 public:
  virtual ~HostMemory() = default;

  virtual void read(std::uint64_t address, std::span<std::byte> bytes) = 0;
  virtual void write(std::uint64_t address, std::span<const std::byte> bytes) = 0;
};

struct KernelLaunch {
  const abi::Launch& command;
  std::span<const std::byte> arguments;
  std::uint64_t stream_label = 0;
  std::uint64_t index = 0;  ///< how many operations its stream was given before it
  const GpuDescription& gpu;
};

/// What an executed kernel shows only when it completes.
struct KernelEffects {
  std::string standard_output;
  std::string standard_error;
  std::optional<ContextFault> fault;
};

struct KernelEntry {
  abi::FindKernel::Answer answer{};
  std::vector<abi::Parameter> parameters;
};

/// Does what one process's commands ask, on whichever GPU; the device decides only when. A call may throw ContextFault,
/// UnavailableError or Interrupted. This base class has no modules and moves no bytes, which is all that a trace needs.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Called when the kernel's dependencies are met.
  virtual KernelCost start_kernel(const KernelLaunch& launch, HostMemory& host) = 0;
  /// Called for an open-ended kernel, when it comes on to the SMs and when it is preempted.
  virtual void kernel_moved(const KernelLaunch& /*launch*/, bool /*is_on_sms*/) {}
  /// Called when it completes.
  virtual KernelEffects finish_kernel(const KernelLaunch& /*launch*/, HostMemory& /*host*/) { return {}; }

  // Each is called when the operation completes.
  virtual void copy(const abi::Copy& /*command*/, std::span<const std::byte> /*payload*/,
                    std::uint64_t /*stream_label*/, HostMemory& /*host*/) {}
  virtual void fill(const abi::Fill& /*command*/, std::uint64_t /*stream_label*/) {}

  virtual abi::Status map(const abi::Map& /*command*/, HostMemory& /*host*/) { return abi::Status::done; }
  virtual void unmap(std::uint64_t /*address*/) {}

  virtual std::optional<abi::LoadModule::Answer> load(const bridge::ModuleImage& /*image*/,
                                                      std::uint64_t /*variables_at*/) {
    return {};
  }
  virtual std::optional<KernelEntry> find_kernel(std::uint64_t /*module*/, std::string_view /*name*/) { return {}; }
  virtual std::optional<abi::Range> find_variable(std::uint64_t /*module*/, std::string_view /*name*/) { return {}; }
};

}  // namespace gpuvp::models
