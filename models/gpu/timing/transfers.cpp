#include "models/gpu/timing/transfers.h"

namespace gpuvp::models {
namespace {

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
  const bool to_device = copy.direction == CopyDirection::to_device;
  const Bandwidth pinned = to_device ? gpu.pinned_to_device : gpu.pinned_to_host;
  const Bandwidth pageable = to_device ? gpu.pageable_to_device : gpu.pageable_to_host;
  const Time moving = (copy.pageable ? pageable : pinned).time_of(copy.size);
  return {.name = to_device ? "copy to device" : "copy to host",
          .duration = copy.duration.value_or(later_by(gpu.copy_setup, moving))};
}

KernelCost cost_of(const GpuDescription& gpu, const FillOperation& fill) {
  return within_device(gpu, "fill", fill.size, fill.duration);
}

}  // namespace gpuvp::models
