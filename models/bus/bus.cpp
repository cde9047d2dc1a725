#define SC_INCLUDE_DYNAMIC_PROCESSES  // for sc_spawn
#include "models/bus/bus.h"

#include <fmt/core.h>
#include <tlm_utils/peq_with_get.h>

#include <algorithm>
#include <utility>

#include "models/tlm/systemc_time.h"

namespace gpuvp::models {
namespace {

/// Makes a payload's address relative to a target for as long as that target has it.
class RelativeAddress {
 public:
  RelativeAddress(tlm::tlm_generic_payload& payload, std::uint64_t start)
      : payload_(payload), absolute_(payload.get_address()) {
    payload.set_address(absolute_ - start);
  }
  ~RelativeAddress() { payload_.set_address(absolute_); }

 private:
  tlm::tlm_generic_payload& payload_;
  std::uint64_t absolute_;
};

}  // namespace

/// Turns one initiator's four phases into blocking transport. BEGIN_RESP also ends the request, as the standard allows.
class Bus::PhasedInitiator {
 public:
  PhasedInitiator(Bus& bus, int index) : bus_(bus), index_(index) {
    sc_core::sc_spawn([this] { serve(); });
  }

  tlm::tlm_sync_enum hear(tlm::tlm_generic_payload& payload, const tlm::tlm_phase& phase,
                          const sc_core::sc_time& delay) {
    if (phase == tlm::BEGIN_REQ) requests_.notify(payload, delay);
    if (phase != tlm::END_RESP) return tlm::TLM_ACCEPTED;
    response_ended_.notify(delay);
    return tlm::TLM_COMPLETED;
  }

 private:
  void serve() {
    for (;;) {
      while (tlm::tlm_generic_payload* payload = requests_.get_next_transaction()) respond_to(*payload);
      sc_core::wait(requests_.get_event());
    }
  }

  void respond_to(tlm::tlm_generic_payload& payload) {
    sc_core::sc_time delay;
    bus_.transport(index_, payload, delay);
    sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    const bool is_open = bus_.initiators[index_]->nb_transport_bw(payload, phase, delay) == tlm::TLM_ACCEPTED;
    is_open ? sc_core::wait(response_ended_) : sc_core::wait(delay);
  }

  Bus& bus_;
  const int index_;
  tlm_utils::peq_with_get<tlm::tlm_generic_payload> requests_{sc_core::sc_gen_unique_name("requests")};
  sc_core::sc_event response_ended_;
};

Bus::Bus(const sc_core::sc_module_name& name, Time latency) : sc_module(name), latency_(to_systemc(latency)) {
  initiators.register_b_transport(this, &Bus::transport);
  initiators.register_nb_transport_fw(this, &Bus::transport_phase);
  initiators.register_transport_dbg(this, &Bus::transport_debug);
  initiators.register_get_direct_mem_ptr(this, &Bus::get_dmi);
  targets_.register_invalidate_direct_mem_ptr(this, &Bus::invalidate_dmi);
}

Bus::~Bus() = default;

void Bus::map(tlm::tlm_target_socket<64>& target, std::uint64_t start, Bytes size) {
  const Route added{start, start + size.count - 1, &target};
  for (const Route& route : routes_) {
    if (added.first <= route.last && route.first <= added.last) {
      SC_REPORT_ERROR(
          name(), fmt::format("{} at {:#x} overlaps the target at {:#x}", target.name(), start, route.first).c_str());
    }
  }
  routes_.push_back(added);
  targets_.bind(target);
}

int Bus::find_route(std::uint64_t address, std::uint64_t length) const {
  const auto route = std::ranges::find_if(routes_, [&](const Route& candidate) {
    return candidate.first <= address && address <= candidate.last && length - 1 <= candidate.last - address;
  });
  return route == routes_.end() ? -1 : static_cast<int>(route - routes_.begin());
}

void Bus::transport(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const unsigned addresses_used = std::max(1U, std::min(payload.get_data_length(), payload.get_streaming_width()));
  const int target = find_route(payload.get_address(), addresses_used);
  if (!observer_) return deliver(target, payload, delay);

  const Time start = systemc_now() + from_systemc(delay);
  deliver(target, payload, delay);
  const Route route = target < 0 ? Route{} : routes_[target];
  observer_({payload, route.socket, payload.get_address() - route.first, start, systemc_now() + from_systemc(delay)});
}

tlm::tlm_sync_enum Bus::transport_phase(int initiator, tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                        sc_core::sc_time& delay) {
  std::unique_ptr<PhasedInitiator>& phased = phased_[initiator];
  if (!phased) phased = std::make_unique<PhasedInitiator>(*this, initiator);
  return phased->hear(payload, phase, delay);
}

void Bus::deliver(int target, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  if (target < 0) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  delay += latency_;
  const RelativeAddress relative(payload, routes_[target].first);
  targets_[target]->b_transport(payload, delay);
}

unsigned Bus::transport_debug(int /*initiator*/, tlm::tlm_generic_payload& payload) {
  const int target = find_route(payload.get_address(), 1);
  if (target < 0) return 0;
  // A target may be larger than its window, and what lies behind the window is another's.
  const unsigned length = payload.get_data_length();
  const std::uint64_t later_addresses = routes_[target].last - payload.get_address();
  if (length > later_addresses) payload.set_data_length(later_addresses + 1);
  const RelativeAddress relative(payload, routes_[target].first);
  const unsigned count = targets_[target]->transport_dbg(payload);
  payload.set_data_length(length);
  return count;
}

bool Bus::get_dmi(int /*initiator*/, tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  const int target = find_route(payload.get_address(), 1);
  if (target < 0) {
    dmi.set_start_address(payload.get_address());
    dmi.set_end_address(payload.get_address());
    return false;
  }
  const Route& route = routes_[target];
  const RelativeAddress relative(payload, route.first);
  const bool granted = targets_[target]->get_direct_mem_ptr(payload, dmi);
  dmi.set_start_address(route.first + dmi.get_start_address());
  dmi.set_end_address(route.first + std::min<std::uint64_t>(dmi.get_end_address(), route.last - route.first));
  dmi.set_read_latency(dmi.get_read_latency() + latency_);
  dmi.set_write_latency(dmi.get_write_latency() + latency_);
  return granted;
}

void Bus::invalidate_dmi(int target, sc_dt::uint64 first, sc_dt::uint64 last) {
  const Route& route = routes_[target];
  const std::uint64_t last_offset = route.last - route.first;
  if (first > last_offset) return;
  for (unsigned i = 0; i < initiators.size(); ++i) {
    initiators[static_cast<int>(i)]->invalidate_direct_mem_ptr(
        route.first + first, route.first + std::min<std::uint64_t>(last, last_offset));
  }
}

}  // namespace gpuvp::models
