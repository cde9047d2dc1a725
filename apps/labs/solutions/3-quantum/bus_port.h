#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>

#include <cstdint>
#include <cstring>
#include <systemc>
#include <tlm>

/// A processor's way to memory and to time. Its functions are called from the processor's thread.
/// It runs ahead of the kernel for up to a quantum, and goes round the bus where it may.
class BusPort : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<BusPort> socket{"socket"};

  explicit BusPort(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_invalidate_direct_mem_ptr(this, &BusPort::forget_pointer);
    tlm_utils::tlm_quantumkeeper::set_global_quantum(sc_core::sc_time(4, sc_core::SC_US));
    keeper_.reset();
  }

  std::uint32_t read(std::uint64_t address) { return access(tlm::TLM_READ_COMMAND, address, 0); }
  void write(std::uint64_t address, std::uint32_t value) { access(tlm::TLM_WRITE_COMMAND, address, value); }
  void compute(int nanoseconds) { spend(sc_core::sc_time(nanoseconds, sc_core::SC_NS)); }
  /// Called once, at the end. It returns when the kernel's time has reached the processor's.
  void catch_up() { keeper_.sync(); }

 private:
  void spend(const sc_core::sc_time& time) {
    keeper_.inc(time);
    if (keeper_.need_sync()) keeper_.sync();
  }

  void forget_pointer(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) { dmi_.init(); }

  std::uint32_t access(tlm::tlm_command command, std::uint64_t address, std::uint32_t value) {
    const bool is_in_range =
        dmi_.get_start_address() <= address && address + sizeof value - 1 <= dmi_.get_end_address();
    if (!dmi_.is_read_write_allowed() || !is_in_range) return transport(command, address, value);
    unsigned char* word = dmi_.get_dmi_ptr() + (address - dmi_.get_start_address());
    if (command == tlm::TLM_READ_COMMAND) std::memcpy(&value, word, sizeof value);
    if (command == tlm::TLM_WRITE_COMMAND) std::memcpy(word, &value, sizeof value);
    spend(command == tlm::TLM_READ_COMMAND ? dmi_.get_read_latency() : dmi_.get_write_latency());
    return value;
  }

  std::uint32_t transport(tlm::tlm_command command, std::uint64_t address, std::uint32_t value) {
    payload_.set_command(command);
    payload_.set_address(address);
    payload_.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload_.set_data_length(sizeof value);
    payload_.set_streaming_width(sizeof value);
    payload_.set_dmi_allowed(false);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay = keeper_.get_local_time();
    socket->b_transport(payload_, delay);
    if (payload_.is_dmi_allowed() && !socket->get_direct_mem_ptr(payload_, dmi_)) dmi_.init();
    keeper_.set_and_sync(delay);
    return value;
  }

  tlm::tlm_generic_payload payload_;
  tlm_utils::tlm_quantumkeeper keeper_;
  tlm::tlm_dmi dmi_;
};
