#include "models/pcie/pcie_link.h"

#include "models/tlm/systemc_time.h"

namespace gpuvp::models {

PcieLink::PcieLink(const sc_core::sc_module_name& name, Options options) : sc_module(name), options_(options) {
  from_host.register_b_transport(this, &PcieLink::downstream);
  from_device.register_b_transport(this, &PcieLink::upstream);
  from_host.register_transport_dbg(this, &PcieLink::debug_downstream);
  from_device.register_transport_dbg(this, &PcieLink::debug_upstream);
}

void PcieLink::downstream(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  cross(to_device, payload, delay);
}

void PcieLink::upstream(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) { cross(to_host, payload, delay); }

unsigned PcieLink::debug_downstream(tlm::tlm_generic_payload& payload) { return to_device->transport_dbg(payload); }

unsigned PcieLink::debug_upstream(tlm::tlm_generic_payload& payload) { return to_host->transport_dbg(payload); }

void PcieLink::cross(tlm::tlm_initiator_socket<64>& far_side, tlm::tlm_generic_payload& payload,
                     sc_core::sc_time& delay) const {
  const Time sending = options_.bandwidth.time_of({payload.get_data_length()});
  if (payload.is_write()) {
    const Time sent = systemc_now() + from_systemc(delay) + sending;
    delay += to_systemc(sending + options_.latency);
    far_side->b_transport(payload, delay);
    delay = to_systemc(std::max(sent - systemc_now(), Time{}));  // the target may have waited
  } else {
    delay += to_systemc(options_.latency);
    far_side->b_transport(payload, delay);
    delay += to_systemc(sending + options_.latency);
  }
  payload.set_dmi_allowed(false);
}

}  // namespace gpuvp::models
