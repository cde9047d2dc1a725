// The model of the device in gcd_registers.h. So far it has one register.
#include <tlm_utils/simple_target_socket.h>

#include <cstring>

#include "gcd_registers.h"
#include "models/plugin/device.h"

using sc_core::SC_NS;
using sc_core::sc_time;

class Gcd : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Gcd> socket{"socket"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

  explicit Gcd(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Gcd::transport);
    // Step 5: register a function for debug transport.
    SC_METHOD(finish_job);
    sensitive << job_ends_;
    dont_initialize();
    // Step 4: add a process that drives `interrupt`.
  }

 private:
  SC_HAS_PROCESS(Gcd);

  /// `delay` is how far the initiator has run ahead of sc_time_stamp().
  void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    delay += sc_time(gcd::access_nanoseconds, SC_NS);
    // Step 2: refuse what is not one plain access to one register.
    if (payload.is_read()) {
      // Step 1: the other registers, and writes.
      const std::uint32_t value = payload.get_address() == gcd::identity ? gcd::identity_value : 0;
      std::memcpy(payload.get_data_ptr(), &value, sizeof value);
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  void finish_job() {
    // Step 3: a write to `start` notifies job_ends_, and the result appears here.
  }

  sc_core::sc_event job_ends_;
};

GPUVP_PLUGIN(plugin) {
  plugin.add(gpuvp::models::device_type<Gcd>("gcd", gpuvp::Bytes{4096}, &Gcd::socket, &Gcd::interrupt));
}
