#include "models/gpu/timing/transfers.h"

#include <algorithm>

namespace gpuvp::models {
namespace {

/// The driver puts an upload of up to this size among the commands for the SMs.
constexpr Bytes largest_inline_upload = 64_KiB;
/// A copy to pageable memory comes in pieces, and the host can start on the first only when that has arrived.
constexpr Bytes staging_piece = 1_MiB;

KernelCost within_device(const GpuDescription& gpu, std::string_view name, Bytes traffic,
                         std::optional<Time> duration) {
  constexpr Bytes traffic_per_block = 16_KiB;
  return {.name = name,
          .duration = duration.value_or(later_by(gpu.copy_setup, gpu.memory_bandwidth.time_of(traffic))),
          .shape = {.blocks = traffic.count / traffic_per_block.count, .threads_per_block = 256},
          .dram_traffic = traffic,
          .kind = KernelClass::streaming};
}

}  // namespace

KernelCost cost_of(const GpuDescription& gpu, const CopyOperation& copy) {
  if (copy.direction == CopyDirection::on_device) {
    return within_device(gpu, "copy on device", copy.size + copy.size, copy.duration);
  }
  const bool to_peer = copy.direction == CopyDirection::to_peer;
  if (to_peer && gpu.peer_link) {
    const Time moving = later_by(gpu.peer_link->latency, gpu.peer_link->bandwidth.time_of(copy.size));
    return {.name = "copy to peer", .duration = copy.duration.value_or(later_by(gpu.copy_setup, moving))};
  }
  const bool to_device = copy.direction == CopyDirection::to_device;
  const Bandwidth pinned = to_device ? gpu.pinned_to_device : gpu.pinned_to_host;
  const Bandwidth pageable = to_device ? gpu.pageable_to_device : gpu.pageable_to_host;
  Time moving = (copy.pageable ? pageable : pinned).time_of(copy.size);
  if (copy.pageable && !to_device) moving = later_by(moving, pinned.time_of(std::min(copy.size, staging_piece)));
  return {.name = to_device ? "copy to device" : (to_peer ? "copy to peer" : "copy to host"),
          .duration = copy.duration.value_or(later_by(gpu.copy_setup, moving))};
}

KernelCost cost_of(const GpuDescription& gpu, const FillOperation& fill) {
  return within_device(gpu, "fill", fill.size, fill.duration);
}

Channel channel_of(const Operation& operation) {
  const auto* copy = std::get_if<CopyOperation>(&operation);
  // A trace's step is fitted to its measured time, with whatever its copies lost.
  if (copy == nullptr || copy->duration || copy->direction == CopyDirection::on_device) return Channel::compute;
  if (copy->direction != CopyDirection::to_device) return Channel::to_host;
  return copy->size <= largest_inline_upload ? Channel::compute : Channel::to_device;
}

/// One channel tells the other through host memory, and that one then starts as after a doorbell. This gives 4us for
/// an H100, where kernels and copies in turn lose 3.5 to 4.2.
Time handover_time(const GpuDescription& gpu, Channel from, Channel to) {
  return from == to ? Time{} : later_by(later_by(gpu.pcie_latency, gpu.pcie_latency), gpu.launch_latency);
}

}  // namespace gpuvp::models
