#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include <cstdint>
#include <cstring>
#include <systemc>
#include <tlm>

/// A processor's way to memory and to time. Its functions are called from the processor's thread.
/// It is exact and slow: each access is a transaction, and each step goes through the kernel.
class BusPort : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<BusPort> socket{"socket"};

  explicit BusPort(const sc_core::sc_module_name& name) : sc_module(name) {}

  std::uint32_t read(std::uint64_t address) { return access(tlm::TLM_READ_COMMAND, address, 0); }
  void write(std::uint64_t address, std::uint32_t value) { access(tlm::TLM_WRITE_COMMAND, address, value); }
  void compute(int nanoseconds) { spend(sc_core::sc_time(nanoseconds, sc_core::SC_NS)); }
  /// Called once, at the end. It returns when the kernel's time has reached the processor's.
  void catch_up() {}

 private:
  void spend(const sc_core::sc_time& time) { wait(time); }

  std::uint32_t access(tlm::tlm_command command, std::uint64_t address, std::uint32_t value) {
    payload_.set_command(command);
    payload_.set_address(address);
    payload_.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload_.set_data_length(sizeof value);
    payload_.set_streaming_width(sizeof value);
    payload_.set_dmi_allowed(false);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay;
    socket->b_transport(payload_, delay);
    spend(delay);
    return value;
  }

  tlm::tlm_generic_payload payload_;
};
