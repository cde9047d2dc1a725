// The model of the device in gcd_registers.h.
#include <tlm_utils/simple_target_socket.h>

#include <array>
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
    socket.register_transport_dbg(this, &Gcd::transport_debug);
    SC_METHOD(finish_job);
    sensitive << job_ends_;
    dont_initialize();
    SC_METHOD(drive_interrupt);
    sensitive << changed_;
  }

 private:
  SC_HAS_PROCESS(Gcd);

  static constexpr unsigned word = sizeof(std::uint32_t);

  static bool is_register(std::uint64_t address) { return address % word == 0 && address <= gcd::steps; }
  std::uint32_t& at(std::uint64_t address) { return registers_[address / word]; }

  /// `delay` is how far the initiator has run ahead of sc_time_stamp().
  void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    delay += sc_time(gcd::access_nanoseconds, SC_NS);
    payload.set_response_status(access(payload, delay));
    changed_.notify(sc_core::SC_ZERO_TIME);
  }

  tlm::tlm_response_status access(tlm::tlm_generic_payload& payload, const sc_time& delay) {
    const std::uint64_t address = payload.get_address();
    if (!is_register(address)) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    if (payload.get_data_length() != word || payload.get_streaming_width() < word) return tlm::TLM_BURST_ERROR_RESPONSE;

    if (payload.is_read()) {
      std::memcpy(payload.get_data_ptr(), &at(address), word);
      if (address == gcd::result) at(gcd::status) &= ~gcd::done;
    } else if (payload.is_write()) {
      if (address == gcd::identity || address > gcd::start) return tlm::TLM_COMMAND_ERROR_RESPONSE;
      if (address == gcd::start) {
        start_job(delay);
      } else {
        std::memcpy(&at(address), payload.get_data_ptr(), word);
      }
    }
    return tlm::TLM_OK_RESPONSE;
  }

  unsigned transport_debug(tlm::tlm_generic_payload& payload) {
    if (!payload.is_read() || !is_register(payload.get_address()) || payload.get_data_length() < word) return 0;
    std::memcpy(payload.get_data_ptr(), &at(payload.get_address()), word);
    return word;
  }

  void start_job(const sc_time& delay) {
    if (at(gcd::status) == gcd::busy) return;
    at(gcd::status) = gcd::busy;
    job_ = gcd::solve(at(gcd::a), at(gcd::b));
    job_ends_.notify(delay + job_.subtractions * sc_time(gcd::step_nanoseconds, SC_NS));
  }

  void finish_job() {
    at(gcd::result) = job_.divisor;
    at(gcd::steps) += job_.subtractions;
    at(gcd::status) = gcd::done;
    changed_.notify(sc_core::SC_ZERO_TIME);
  }

  void drive_interrupt() {
    interrupt.write(at(gcd::status) == gcd::done && (at(gcd::control) & gcd::interrupt_enable) != 0);
  }

  std::array<std::uint32_t, 8> registers_{gcd::identity_value};
  gcd::Job job_;
  sc_core::sc_event job_ends_;
  sc_core::sc_event changed_;
};

GPUVP_PLUGIN(plugin) {
  plugin.add(gpuvp::models::device_type<Gcd>("gcd", gpuvp::Bytes{4096}, &Gcd::socket, &Gcd::interrupt));
}
