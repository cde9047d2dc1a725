#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <functional>
#include <systemc>
#include <tlm>

#include "base/units.h"
#include "models/memory/sparse_storage.h"

namespace gpuvp::models {

/// Sparse random-access memory with a fixed latency. It grants DMI to all of itself.
class Memory : public sc_core::sc_module {
 public:
  /// Hears of a write that came as a transaction (DMI passes unseen), which takes effect `delay` from now.
  using WriteObserver = std::function<void(std::uint64_t address, std::uint64_t size, Time delay)>;

  tlm_utils::simple_target_socket<Memory, 64> socket{"socket"};

  Memory(const sc_core::sc_module_name& name, Bytes size, Time latency);

  SparseStorage& storage() { return storage_; }
  void observe_writes(WriteObserver observer) { observer_ = std::move(observer); }

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_debug(tlm::tlm_generic_payload& payload);
  bool get_dmi(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);

  SparseStorage storage_;
  sc_core::sc_time latency_;
  WriteObserver observer_;
};

}  // namespace gpuvp::models
