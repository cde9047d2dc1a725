#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <systemc>
#include <tlm>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

/// A blocking transaction that has crossed a bus.
struct BusTransaction {
  const tlm::tlm_generic_payload& payload;
  const sc_core::sc_object* target;  ///< its socket; null if nothing is at the address
  std::uint64_t offset;              ///< the address as the target saw it
  Time start, end;                   ///< with the delays that they were annotated with
};

/// Routes any number of initiators to targets by address. A target sees addresses relative to its own start.
/// Non-blocking initiators are served too: their transactions reach the targets as blocking ones, one at a time each.
class Bus : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Bus, 64> initiators{"initiators"};

  /// `latency` is added to every transaction.
  Bus(const sc_core::sc_module_name& name, Time latency);
  ~Bus() override;

  /// Ranges that overlap are a wiring mistake, and fatal.
  void map(tlm::tlm_target_socket<64>& target, std::uint64_t start, Bytes size);
  /// `observer` is called in the initiator's process, as each transaction ends. It sees no DMI or debug access.
  void observe(std::function<void(const BusTransaction&)> observer) { observer_ = std::move(observer); }

 private:
  class PhasedInitiator;

  struct Route {
    std::uint64_t first;
    std::uint64_t last;
    const sc_core::sc_object* socket;
  };

  /// The index of the route that holds all of the range, or -1.
  int find_route(std::uint64_t address, std::uint64_t length) const;

  void transport(int initiator, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  tlm::tlm_sync_enum transport_phase(int initiator, tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  void deliver(int target, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_debug(int initiator, tlm::tlm_generic_payload& payload);
  bool get_dmi(int initiator, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi);
  void invalidate_dmi(int target, sc_dt::uint64 first, sc_dt::uint64 last);

  tlm_utils::multi_passthrough_initiator_socket<Bus, 64> targets_{"targets"};
  std::vector<Route> routes_;  // in the order of binding, as targets_ is
  sc_core::sc_time latency_;
  std::function<void(const BusTransaction&)> observer_;
  std::map<int, std::unique_ptr<PhasedInitiator>> phased_;  // each from its first request
};

}  // namespace gpuvp::models
