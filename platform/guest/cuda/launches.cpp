#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "platform/guest/cuda/operations.h"

// <cxxabi.h> would bring a second namespace `abi` to the files that are compiled with this one.
extern "C" char* __cxa_demangle(const char*, char*, std::size_t*, int*);  // NOLINT(readability-identifier-naming)

namespace gpuvp::guest {
namespace {

constexpr cudaError_t bad_geometry = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

bool is_within(abi::Dim3 size, abi::Dim3 most) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= most.x && size.y <= most.y && size.z <= most.z;
}

/// Why a launch cannot be made.
struct Refusal {
  cudaError_t code;
  std::string cause;
};

std::string text_of(abi::Dim3 size) {
  return "(" + std::to_string(size.x) + "," + std::to_string(size.y) + "," + std::to_string(size.z) + ")";
}

std::optional<Refusal> refusal_of(const LoadedKernel& kernel, const abi::Launch& launch) {
  const auto outside = [](const std::string& what, abi::Dim3 size, abi::Dim3 most) {
    return Refusal{bad_geometry,
                   "its " + what + " is " + text_of(size) + ", and must be from (1,1,1) to " + text_of(most)};
  };
  if (!is_within(launch.grid, abi::largest_grid)) return outside("grid", launch.grid, abi::largest_grid);
  if (!is_within(launch.block, abi::largest_block)) return outside("block", launch.block, abi::largest_block);

  const std::uint32_t threads = launch.block.x * launch.block.y * launch.block.z;
  const auto too_many = [&](cudaError_t code, const char* limit, std::uint32_t most) {
    return Refusal{code,
                   "a block has " + std::to_string(threads) + " threads, and " + limit + " " + std::to_string(most)};
  };
  if (threads > abi::most_threads_per_block) return too_many(bad_geometry, "may have", abi::most_threads_per_block);
  if (kernel.facts.max_threads != 0 && threads > kernel.facts.max_threads) {
    return too_many(cudaErrorInvalidValue, "its __launch_bounds__ allow", kernel.facts.max_threads);
  }
  if (threads > kernel.most_threads) {
    return too_many(cudaErrorLaunchOutOfResources, "an SM has the registers for", kernel.most_threads);
  }
  if (launch.dynamic_shared <= kernel.most_dynamic_shared) return std::nullopt;
  return Refusal{cudaErrorInvalidValue, "it asks for " + std::to_string(launch.dynamic_shared) +
                                            " bytes of dynamic shared memory, and may have " +
                                            std::to_string(kernel.most_dynamic_shared) +
                                            " unless cudaFuncSetAttribute allows more"};
}

/// A launch with <<<...>>> returns nothing, so a program that does not ask would go on without its kernel.
[[noreturn]] void refuse_launch(Call& call, const Kernel& kernel, const Refusal& refusal) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      std::string_view(kernel.name).starts_with("_Z") ? __cxa_demangle(kernel.name, nullptr, nullptr, nullptr)
                                                      : nullptr,
      &std::free);
  const std::string name = demangled ? demangled.get() : kernel.name;
  call.runtime.driver.report(
      "kernel " + name + " was not launched (" + cudaGetErrorName(refusal.code) + "): " + refusal.cause,
      driver::Severity::notice);
  throw CudaError{refusal.code};
}

std::vector<std::byte> pack(const LoadedKernel& kernel, void** arguments) {
  if (kernel.parameters.empty()) return {};
  require(arguments != nullptr);
  std::vector<std::byte> bytes(kernel.parameters.back().offset + kernel.parameters.back().size);
  for (const auto [offset, size] : kernel.parameters) std::memcpy(&bytes[offset], *arguments++, size);
  return bytes;
}

/// A kernel may use any pinned memory without asking. That which its arguments point to is what can be known here.
void show_pinned_arguments(Allocations& allocations, std::span<const std::byte> arguments) {
  for (std::uint64_t word = 0; arguments.size() >= sizeof word; arguments = arguments.subspan(sizeof word)) {
    std::memcpy(&word, arguments.data(), sizeof word);
    if (word < abi::device_window_start || word >= driver::host_visible_window_end) continue;
    if (Allocation* allocation = allocations.find(word)) allocations.show_to_device(*allocation, word);
  }
}

}  // namespace

KernelWork kernel_work(Call& call, Context& context, const KernelCall& kernel) {
  const auto& [function, grid, block, arguments, dynamic_shared, cooperative] = kernel;
  Kernel& registered = call.runtime.modules.kernel(function);
  const LoadedKernel& loaded = call.runtime.modules.load(context, registered);
  KernelWork work{function,
                  {.kernel = loaded.facts.kernel,
                   .grid = {grid.x, grid.y, grid.z},
                   .block = {block.x, block.y, block.z},
                   .dynamic_shared = dynamic_shared}};
  if (const std::optional<Refusal> refusal = refusal_of(loaded, work.command))
    refuse_launch(call, registered, *refusal);
  work.arguments = pack(loaded, arguments);
  if (cooperative) make_cooperative(call, context, work);
  show_pinned_arguments(call.runtime.allocations, work.arguments);
  return work;
}

void make_cooperative(Call& call, Context& context, KernelWork& work) {
  LoadedKernel& kernel = call.runtime.modules.load(context, call.runtime.modules.kernel(work.function));
  const abi::Dim3 grid = work.command.grid, block = work.command.block;
  const int per_sm =
      blocks_per_sm(context, kernel, static_cast<int>(block.x * block.y * block.z), work.command.dynamic_shared);
  require(std::uint64_t{grid.x} * grid.y * grid.z <= per_sm * context.properties()->sms,
          cudaErrorCooperativeLaunchTooLarge);
  work.command.cooperative = 1;
}

bool asks_for_cooperation(Call& call, const cudaLaunchAttribute& attribute) {
  const auto& cluster = attribute.val.clusterDim;
  switch (attribute.id) {
    case cudaLaunchAttributeCooperative:
      return attribute.val.cooperative != 0;
    case cudaLaunchAttributeIgnore:
      return false;
    case cudaLaunchAttributeClusterDimension:
      if (cluster.x * cluster.y * cluster.z > 1) refuse(call, "a launch of thread block clusters");
      return false;
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      ignore(call, "launch attribute " + std::to_string(attribute.id));
      return false;
    default:
      refuse(call, "launch attribute " + std::to_string(attribute.id));
  }
}

void queue_kernel(const StreamPointer& stream, const KernelWork& work, bool in_graph) {
  abi::Launch command = work.command;
  command.in_graph = in_graph ? 1 : 0;
  command.limits = stream->context.settings.limits;
  stream->last_launch = send(stream, command, work.arguments).count;
}

void launch(Call& call, const StreamPointer& stream, const KernelCall& kernel) {
  require(stream->context.device() == Call::current_device(), cudaErrorInvalidResourceHandle);
  if (is_captured(call, stream)) {
    try {
      return capture(call, *stream, kernel_work(call, stream->context, kernel));
    } catch (const CudaError& error) {
      stream->capturing.capture->fail(error.code);
    }
  }
  const KernelWork work = kernel_work(call, stream->context, kernel);
  call.unlocked([] { std::fflush(stdout); });  // what the kernel prints must come after what the host has
  call.prepare_to_queue(stream, launch_cost);
  queue_kernel(stream, work, false);
}

}  // namespace gpuvp::guest
