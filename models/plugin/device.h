#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <type_traits>
#include <vector>

#include "models/plugin/plugin.h"
#include "models/tlm/width_adapter.h"

namespace gpuvp::models {

/// One instance of a DeviceType, ready to be bound.
struct Device {
  std::vector<std::shared_ptr<sc_core::sc_module>> modules;
  tlm::tlm_target_socket<64>* socket = nullptr;
  sc_core::sc_inout<bool>* interrupt = nullptr;  ///< high for as long as the device wants attention

  /// Takes a socket of any width.
  template <unsigned Width>
  void connect(tlm::tlm_target_socket<Width>& target) {
    if constexpr (Width == 64) {
      socket = &target;
    } else {
      // The bus log shows this name.
      const std::string name = std::string(target.get_parent_object()->basename()) + "_port";
      const auto adapter = std::make_shared<WidthAdapter<64, Width>>(name.c_str());
      adapter->out.bind(target);
      socket = &adapter->in;
      modules.push_back(adapter);
    }
  }
};

/// The type of any module that is made from its name alone, and has a target socket and perhaps an `sc_out<bool>`:
///
///     plugin.add(device_type<Timer>("timer", 4_KiB, &Timer::socket, &Timer::interrupt));
template <class Module, class SocketMember, class InterruptMember = std::nullptr_t>
DeviceType device_type(std::string name, Bytes size, SocketMember socket, InterruptMember interrupt = nullptr) {
  constexpr bool interrupts = !std::is_null_pointer_v<InterruptMember>;
  return {std::move(name), size, interrupts, [=](const char* module_name) {
            const auto module = std::make_shared<Module>(module_name);
            Device device{{module}};
            device.connect((*module).*socket);
            if constexpr (interrupts) device.interrupt = &((*module).*interrupt);
            return device;
          }};
}

}  // namespace gpuvp::models
