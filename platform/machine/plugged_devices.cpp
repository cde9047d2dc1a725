#include "platform/machine/plugged_devices.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/plugin/device.h"
#include "models/tlm/systemc_time.h"

namespace gpuvp::platform {
namespace {

/// A node has SystemC drop its information and throw its warnings. The author of a model wants to read both.
void show_report(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
  if (report.get_severity() >= sc_core::SC_ERROR) {
    sc_core::sc_report_handler::default_handler(report, actions);
  } else {
    fmt::print(stderr, "gpuvp: {} at {}: {}\n", report.get_msg_type(), to_text(models::systemc_now()),
               report.get_msg());
  }
}

}  // namespace

unsigned PluggedDevices::line_count(std::span<const DeviceSpec> devices, unsigned gpu_count) {
  unsigned count = gpu_count;
  for (const DeviceSpec& device : devices) count = std::max(count, device.irq ? *device.irq + 1 : 0);
  return count;
}

std::vector<DevicePort> PluggedDevices::plug(std::span<const DeviceSpec> devices, models::Bus& bus,
                                             models::InterruptController& controller, unsigned gpu_count) {
  if (!devices.empty()) sc_core::sc_report_handler::set_handler(show_report);
  for (unsigned line = gpu_count; line < controller.lines.size(); ++line) {
    controller.lines[line].bind(lines_.emplace_back(fmt::format("line_{}", line).c_str()));
  }
  std::vector<DevicePort> ports;
  for (const DeviceSpec& spec : devices) {
    const models::Device device = spec.type->make(fmt::format("{}_{}", spec.type->name, ports.size()).c_str());
    modules_.insert(modules_.end(), device.modules.begin(), device.modules.end());
    bus.map(*device.socket, spec.address, spec.type->size);
    if (spec.irq) device.interrupt->bind(lines_[*spec.irq - gpu_count]);
    ports.push_back({spec.type->name, spec.address, spec.type->size, spec.irq});
  }
  return ports;
}

}  // namespace gpuvp::platform
