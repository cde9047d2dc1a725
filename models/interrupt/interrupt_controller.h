#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <optional>
#include <systemc>
#include <tlm>
#include <vector>

namespace gpuvp::models {

/// Passes devices' interrupt lines on to the cores that have enabled them. abi.h has the registers.
class InterruptController : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<InterruptController, 64> socket{"socket"};
  sc_core::sc_vector<sc_core::sc_in<bool>> lines;
  sc_core::sc_vector<sc_core::sc_out<bool>> cores;

  InterruptController(const sc_core::sc_module_name& name, unsigned line_count, unsigned core_count);

 private:
  SC_HAS_PROCESS(InterruptController);

  std::uint64_t raised_lines() const;
  std::optional<std::uint64_t> read(std::uint64_t offset) const;
  tlm::tlm_response_status write(std::uint64_t offset, std::uint64_t value);
  tlm::tlm_response_status access(tlm::tlm_generic_payload& payload);
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_debug(tlm::tlm_generic_payload& payload);
  void drive_cores();

  std::vector<std::uint64_t> enabled_;  // per core
  sc_core::sc_event enabled_changed_;
};

}  // namespace gpuvp::models
