#include "models/interrupt/interrupt_controller.h"

#include <cstring>

#include "models/interrupt/abi.h"
#include "models/tlm/transaction.h"

namespace gpuvp::models {

InterruptController::InterruptController(const sc_core::sc_module_name& name, unsigned line_count, unsigned core_count)
    : sc_module(name), lines("lines", line_count), cores("cores", core_count), enabled_(core_count) {
  sc_assert(line_count <= interrupt_abi::max_lines);
  socket.register_b_transport(this, &InterruptController::transport);
  socket.register_transport_dbg(this, &InterruptController::transport_debug);
  SC_METHOD(drive_cores);
  sensitive << enabled_changed_;
  for (auto& line : lines) sensitive << line;
}

std::uint64_t InterruptController::raised_lines() const {
  std::uint64_t raised = 0;
  for (unsigned line = 0; line < lines.size(); ++line) raised |= std::uint64_t{lines[line].read()} << line;
  return raised;
}

std::optional<std::uint64_t> InterruptController::read(std::uint64_t offset) const {
  if (offset == interrupt_abi::raised) return raised_lines();
  for (unsigned core = 0; core < enabled_.size(); ++core) {
    if (offset == interrupt_abi::enabled(core)) return enabled_[core];
    if (offset == interrupt_abi::pending(core)) return enabled_[core] & raised_lines();
  }
  return std::nullopt;
}

tlm::tlm_response_status InterruptController::write(std::uint64_t offset, std::uint64_t value) {
  for (unsigned core = 0; core < enabled_.size(); ++core) {
    if (offset != interrupt_abi::enabled(core)) continue;
    enabled_[core] = value;
    enabled_changed_.notify(sc_core::SC_ZERO_TIME);
    return tlm::TLM_OK_RESPONSE;
  }
  return tlm::TLM_COMMAND_ERROR_RESPONSE;
}

tlm::tlm_response_status InterruptController::access(tlm::tlm_generic_payload& payload) {
  std::optional<std::uint64_t> value = read(payload.get_address());
  if (!value) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &*value, sizeof *value);
  if (!payload.is_write()) return tlm::TLM_OK_RESPONSE;
  std::memcpy(&*value, payload.get_data_ptr(), sizeof *value);
  return write(payload.get_address(), *value);
}

void InterruptController::transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  const tlm::tlm_response_status shape = check_register_access(payload, sizeof(std::uint64_t));
  payload.set_response_status(shape == tlm::TLM_OK_RESPONSE ? access(payload) : shape);
}

unsigned InterruptController::transport_debug(tlm::tlm_generic_payload& payload) {
  const bool one_register_read = payload.is_read() && payload.get_data_length() == sizeof(std::uint64_t);
  return one_register_read && access(payload) == tlm::TLM_OK_RESPONSE ? payload.get_data_length() : 0;
}

void InterruptController::drive_cores() {
  const std::uint64_t raised = raised_lines();
  for (unsigned core = 0; core < enabled_.size(); ++core) cores[core].write((raised & enabled_[core]) != 0);
}

}  // namespace gpuvp::models
