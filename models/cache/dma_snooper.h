#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <systemc>
#include <tlm>

#include "models/cache/memory_system.h"

namespace gpuvp::models {

/// Goes between a device and the bus, and shows the device's reads and writes to the caches. It adds no time, and
/// grants no DMI, which would pass unseen.
class DmaSnooper : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<DmaSnooper, 64> from_device{"from_device"};
  tlm_utils::simple_initiator_socket<DmaSnooper, 64> to_bus{"to_bus"};

  DmaSnooper(const sc_core::sc_module_name& name, MemorySystem& caches);

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_debug(tlm::tlm_generic_payload& payload) { return to_bus->transport_dbg(payload); }

  MemorySystem& caches_;
};

}  // namespace gpuvp::models
