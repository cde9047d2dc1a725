#include "gpu_bridge/server/limited_backend.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuvp::bridge {

// A mapping takes no memory until it is used, so it can be made first, and a bad one is refused as on any back end.
void LimitedBackend::map(DeviceAddress address, Bytes size) {
  inner_->map(address, size);
  charge(mappings_[address] = {round_up(std::max<std::uint64_t>(size.count, 1), allocation_alignment)});
}

void LimitedBackend::unmap(DeviceAddress address) {
  inner_->unmap(address);
  if (const auto mapping = mappings_.extract(address)) held_ -= mapping.mapped().count;
}

ModuleInfo LimitedBackend::load(const ModuleImage& image, DeviceAddress variables_at) {
  ModuleInfo module = inner_->load(image, variables_at);
  Bytes size{image.fatbin.size()};
  for (const std::vector<std::byte>& object : image.linked_objects) size += {object.size()};
  for (const VariableInfo& variable : module.variables) size += variable.size;
  charge(size);
  return module;
}

LaunchResult LimitedBackend::launch(const Launch& launch) {
  charge_growth(limits_.heap, launch.limits.heap);
  charge_growth(limits_.printf_buffer, launch.limits.printf_buffer);
  if (launch.watchdog.time <= longest_kernel) return inner_->launch(launch);
  Launch limited = launch;
  limited.watchdog.time = longest_kernel;
  return inner_->launch(limited);
}

void LimitedBackend::charge_growth(Bytes& largest, Bytes size) {
  if (size <= largest) return;
  charge(std::min(size - largest, Bytes{device_window_end}));  // more would overflow the sum
  largest = size;
}

void LimitedBackend::charge(Bytes size) {
  held_ += size.count;
  Bytes total;
  for (const std::atomic<std::uint64_t>& slot : account_.slots) total += {slot};
  if (total <= account_.limit) return;
  held_ -= size.count;
  throw UnavailableError(fmt::format(
      "this run would hold {} of device memory, and a client may hold {}. Raise the server's --max-memory, or spread "
      "the tenants over more servers",
      to_text(total), to_text(account_.limit)));
}

}  // namespace gpuvp::bridge
