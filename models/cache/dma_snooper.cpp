#include "models/cache/dma_snooper.h"

#include <algorithm>

namespace gpuvp::models {

DmaSnooper::DmaSnooper(const sc_core::sc_module_name& name, MemorySystem& caches) : sc_module(name), caches_(caches) {
  from_device.register_b_transport(this, &DmaSnooper::transport);
  from_device.register_transport_dbg(this, &DmaSnooper::transport_debug);
}

void DmaSnooper::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const std::uint64_t address = payload.get_address();
  to_bus->b_transport(payload, delay);
  payload.set_dmi_allowed(false);
  if (!payload.is_response_ok() || payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;
  caches_.device_access(address, {std::min(payload.get_data_length(), payload.get_streaming_width())},
                        payload.is_write());
}

}  // namespace gpuvp::models
