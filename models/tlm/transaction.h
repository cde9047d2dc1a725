#pragma once

#include <cstdint>
#include <span>
#include <tlm>

namespace gpuvp::models {

/// Sets every field of `payload` for a plain read or write of `data`, as the base protocol asks of an initiator.
inline void prepare(tlm::tlm_generic_payload& payload, tlm::tlm_command command, std::uint64_t address,
                    std::span<std::byte> data) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(data.data()));
  payload.set_data_length(data.size());
  payload.set_streaming_width(data.size());
  payload.set_byte_enable_ptr(nullptr);
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

/// Why `payload` is not one whole, aligned access to a register of `width` bytes, or TLM_OK_RESPONSE.
inline tlm::tlm_response_status check_register_access(const tlm::tlm_generic_payload& payload, unsigned width) {
  if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (payload.get_data_length() != width || payload.get_streaming_width() < width) return tlm::TLM_BURST_ERROR_RESPONSE;
  return payload.get_address() % width == 0 ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
}

}  // namespace gpuvp::models
