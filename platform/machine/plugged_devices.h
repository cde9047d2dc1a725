#pragma once

#include <deque>
#include <span>
#include <vector>

#include "models/bus/bus.h"
#include "models/interrupt/interrupt_controller.h"
#include "platform/os/uio_driver.h"
#include "platform/scenario/scenario.h"

namespace gpuvp::platform {

/// The scenario's `devices` on a node. It is made while the node's module is.
class PluggedDevices {
 public:
  /// How many lines the node's interrupt controller needs.
  static unsigned line_count(std::span<const DeviceSpec> devices, unsigned gpu_count);

  /// Binds all of the controller's lines but the GPUs'.
  std::vector<DevicePort> plug(std::span<const DeviceSpec> devices, models::Bus& bus,
                               models::InterruptController& controller, unsigned gpu_count);

 private:
  std::deque<sc_core::sc_signal<bool, sc_core::SC_MANY_WRITERS>> lines_;
  std::vector<std::shared_ptr<sc_core::sc_module>> modules_;
};

}  // namespace gpuvp::platform
