#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <systemc>
#include <tlm>

#include "base/units.h"

namespace gpuvp::models {

/// The link between the host's bus and one device. It adds its delays to blocking transport, and has no events.
///
/// A read takes a round trip. A write is posted: it arrives after the latency, but holds its initiator only while it is
/// sent. Addresses pass unchanged, and DMI is refused. A device that streams, as a GPU's copy engines do, shares the
/// bandwidth among its own transfers.
class PcieLink : public sc_core::sc_module {
 public:
  struct Options {
    Time latency{};       ///< one way
    Bandwidth bandwidth;  ///< in each direction
  };

  tlm_utils::simple_target_socket<PcieLink, 64> from_host{"from_host"};
  tlm_utils::simple_initiator_socket<PcieLink, 64> to_device{"to_device"};
  tlm_utils::simple_target_socket<PcieLink, 64> from_device{"from_device"};
  tlm_utils::simple_initiator_socket<PcieLink, 64> to_host{"to_host"};

  PcieLink(const sc_core::sc_module_name& name, Options options);

 private:
  void downstream(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void upstream(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned debug_downstream(tlm::tlm_generic_payload& payload);
  unsigned debug_upstream(tlm::tlm_generic_payload& payload);
  void cross(tlm::tlm_initiator_socket<64>& far_side, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) const;

  Options options_;
};

}  // namespace gpuvp::models
