#include "models/memory/memory.h"

#include <algorithm>
#include <cstring>

#include "models/tlm/systemc_time.h"

namespace gpuvp::models {
namespace {

void move_bytes(tlm::tlm_command command, std::byte* stored, unsigned char* data, std::size_t size) {
  if (command == tlm::TLM_READ_COMMAND) std::memcpy(data, stored, size);
  if (command == tlm::TLM_WRITE_COMMAND) std::memcpy(stored, data, size);
}

void move_selected_bytes(tlm::tlm_generic_payload& payload, std::byte* stored, unsigned width) {
  const unsigned char* enables = payload.get_byte_enable_ptr();
  for (unsigned i = 0; i < payload.get_data_length(); ++i) {
    if (enables == nullptr || enables[i % payload.get_byte_enable_length()] == TLM_BYTE_ENABLED) {
      move_bytes(payload.get_command(), stored + i % width, payload.get_data_ptr() + i, 1);
    }
  }
}

}  // namespace

Memory::Memory(const sc_core::sc_module_name& name, Bytes size, Time latency)
    : sc_module(name), storage_(size), latency_(to_systemc(latency)) {
  socket.register_b_transport(this, &Memory::transport);
  socket.register_transport_dbg(this, &Memory::transport_debug);
  socket.register_get_direct_mem_ptr(this, &Memory::get_dmi);
}

void Memory::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const std::span<std::byte> bytes = storage_.bytes();
  const std::uint64_t address = payload.get_address();
  const unsigned width = std::min(payload.get_data_length(), payload.get_streaming_width());
  const bool masked = payload.get_byte_enable_ptr() != nullptr;
  if (width == 0) return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  if (masked && payload.get_byte_enable_length() == 0) {
    return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  }
  if (address >= bytes.size() || width > bytes.size() - address) {
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  if (masked || width < payload.get_data_length()) {
    move_selected_bytes(payload, &bytes[address], width);
  } else {
    move_bytes(payload.get_command(), &bytes[address], payload.get_data_ptr(), width);
  }
  delay += latency_;
  payload.set_dmi_allowed(true);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  if (payload.is_write() && observer_) observer_(address, width, from_systemc(delay));
}

unsigned Memory::transport_debug(tlm::tlm_generic_payload& payload) {
  const std::span<std::byte> bytes = storage_.bytes();
  if (payload.get_address() >= bytes.size()) return 0;
  const std::uint64_t size = std::min<std::uint64_t>(payload.get_data_length(), bytes.size() - payload.get_address());
  move_bytes(payload.get_command(), &bytes[payload.get_address()], payload.get_data_ptr(), size);
  return size;
}

bool Memory::get_dmi(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  if (payload.get_address() >= storage_.bytes().size()) {
    dmi.set_start_address(storage_.bytes().size());
    dmi.set_end_address(UINT64_MAX);
    dmi.allow_read_write();  // with a refusal, this says what is refused
    return false;
  }
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(storage_.bytes().data()));
  dmi.set_start_address(0);
  dmi.set_end_address(storage_.bytes().size() - 1);
  dmi.set_read_latency(latency_);
  dmi.set_write_latency(latency_);
  dmi.allow_read_write();
  return true;
}

}  // namespace gpuvp::models
