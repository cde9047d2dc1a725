#include <cstdio>
#include <cstring>
#include <string>

#include "platform/guest/cuda/operations.h"

namespace gpuvp::guest {
namespace {

constexpr cudaError_t bad_geometry = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

LoadedKernel& load_kernel(Call& call, const void* function) {
  return call.runtime.modules.load(call.context(), call.runtime.modules.kernel(function));
}

bool is_within(dim3 size, abi::Dim3 most) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= most.x && size.y <= most.y && size.z <= most.z;
}

void check_configuration(const LoadedKernel& kernel, dim3 grid, dim3 block, std::size_t dynamic_shared) {
  require(is_within(grid, abi::largest_grid) && is_within(block, abi::largest_block), bad_geometry);
  const std::uint32_t threads = block.x * block.y * block.z;
  require(threads <= abi::most_threads_per_block, bad_geometry);
  require(kernel.facts.max_threads == 0 || threads <= kernel.facts.max_threads);
  require(threads <= kernel.most_threads, cudaErrorLaunchOutOfResources);
  require(dynamic_shared <= kernel.most_dynamic_shared);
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

int blocks_per_sm(Call& call, const LoadedKernel& kernel, int threads, std::size_t dynamic_shared) {
  require(threads > 0);
  if (static_cast<unsigned>(threads) > abi::most_threads_per_block || dynamic_shared > kernel.most_dynamic_shared)
    return 0;
  abi::QueryOccupancy::Answer answer{};
  call.context().request(abi::QueryOccupancy{.threads_per_block = static_cast<std::uint32_t>(threads),
                                             .registers_per_thread = kernel.facts.registers,
                                             .shared_per_block = kernel.facts.static_shared + dynamic_shared},
                         &answer);
  return static_cast<int>(answer.blocks_per_sm);
}

}  // namespace

void launch(Call& call, const StreamPointer& stream, const void* function, dim3 grid, dim3 block, void** arguments,
            std::size_t dynamic_shared) {
  require(stream->context.device() == Call::current_device(), cudaErrorInvalidResourceHandle);
  const LoadedKernel& kernel = load_kernel(call, function);
  check_configuration(kernel, grid, block, dynamic_shared);
  const abi::Launch command{.kernel = kernel.facts.kernel,
                            .grid = {grid.x, grid.y, grid.z},
                            .block = {block.x, block.y, block.z},
                            .dynamic_shared = dynamic_shared};
  const std::vector<std::byte> packed = pack(kernel, arguments);
  show_pinned_arguments(call.runtime.allocations, packed);
  call.unlocked([] { std::fflush(stdout); });  // what the kernel prints must come after what the host has
  call.prepare_to_queue(stream, launch_cost);
  stream->last_launch = call.send(stream, command, packed).count;
}

void check_launch_attributes(Call& call, const cudaLaunchConfig_t& configuration) {
  require(configuration.numAttrs == 0 || configuration.attrs != nullptr);
  for (const cudaLaunchAttribute& attribute : std::span(configuration.attrs, configuration.numAttrs)) {
    const auto& cluster = attribute.val.clusterDim;
    switch (attribute.id) {
      case cudaLaunchAttributeIgnore:
        break;
      case cudaLaunchAttributeCooperative:
        if (attribute.val.cooperative != 0) refuse(call, "a cooperative launch");
        break;
      case cudaLaunchAttributeClusterDimension:
        if (cluster.x * cluster.y * cluster.z > 1) refuse(call, "a launch of thread block clusters");
        break;
      case cudaLaunchAttributeAccessPolicyWindow:
      case cudaLaunchAttributeClusterSchedulingPolicyPreference:
      case cudaLaunchAttributeMemSyncDomain:
      case cudaLaunchAttributeMemSyncDomainMap:
      case cudaLaunchAttributePriority:
      case cudaLaunchAttributeProgrammaticStreamSerialization:
        call.runtime.driver.report(
            "launch attribute " + std::to_string(attribute.id) + " has no effect in the simulation",
            driver::Severity::notice);
        break;
      default:
        refuse(call, "launch attribute " + std::to_string(attribute.id));
    }
  }
}

}  // namespace gpuvp::guest

using namespace gpuvp::guest;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api(__func__, [&](Call& call) {
    const LoadedKernel& kernel = load_kernel(call, function);
    const Module& module = call.runtime.modules.kernel(function).module;
    const Context::Properties& gpu = *call.context().properties();
    const int architecture = static_cast<int>(gpu.compute_major * 10 + gpu.compute_minor);
    const int ptx_architecture = module.ptx_architecture();
    result(attributes) = {.sharedSizeBytes = kernel.facts.static_shared,
                          .constSizeBytes = module.constant_bytes,
                          .localSizeBytes = kernel.facts.local,
                          .maxThreadsPerBlock = static_cast<int>(kernel.most_threads),
                          .numRegs = static_cast<int>(kernel.facts.registers),
                          .ptxVersion = ptx_architecture != 0 ? ptx_architecture : architecture,
                          .binaryVersion = architecture,
                          .maxDynamicSharedSizeBytes = static_cast<int>(kernel.most_dynamic_shared),
                          .preferredShmemCarveout = kernel.preferred_carveout};
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api(__func__, [&](Call& call) {
    LoadedKernel& kernel = load_kernel(call, function);
    const Context::Properties& gpu = *call.context().properties();
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && kernel.facts.static_shared + value + gpu.shared_reserved_per_block <= gpu.shared_per_sm);
      kernel.most_dynamic_shared = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
      kernel.preferred_carveout = value;
    } else {
      require(attribute > cudaFuncAttributePreferredSharedMemoryCarveout && attribute < cudaFuncAttributeMax);
      refuse(call, "a kernel attribute for thread block clusters");
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  return api(__func__, [&](Call& call) {
    load_kernel(call, function);
    require(preference <= cudaFuncCachePreferEqual);  // CUDA too is free to ignore it
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* function) {
  return api(__func__, [&](Call& call) {
    result(handle) = reinterpret_cast<cudaKernel_t>(&call.runtime.modules.kernel(function));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t dynamic_shared) {
  return api(__func__, [&](Call& call) {
    result(blocks) = blocks_per_sm(call, load_kernel(call, function), threads, dynamic_shared);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t dynamic_shared, unsigned flags) {
  if (flags > cudaOccupancyDisableCachingOverride) return remember(cudaErrorInvalidValue);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* dynamic_shared, const void* function, int blocks,
                                                      int threads) {
  return api(__func__, [&](Call& call) {
    const LoadedKernel& kernel = load_kernel(call, function);
    require(blocks > 0 && blocks_per_sm(call, kernel, threads, 0) >= blocks);
    size_t fits = 0;
    for (size_t too_much = kernel.most_dynamic_shared + 1; too_much - fits > 1;) {
      const size_t middle = (fits + too_much) / 2;
      (blocks_per_sm(call, kernel, threads, middle) >= blocks ? fits : too_much) = middle;
    }
    result(dynamic_shared) = fits;
  });
}
