#include "models/bus/bus.h"

#include <fmt/core.h>

#include <algorithm>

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

Bus::Bus(const sc_core::sc_module_name& name, Time latency) : sc_module(name), latency_(to_systemc(latency)) {
  initiators.register_b_transport(this, &Bus::transport);
  initiators.register_transport_dbg(this, &Bus::transport_debug);
  initiators.register_get_direct_mem_ptr(this, &Bus::get_dmi);
  targets_.register_invalidate_direct_mem_ptr(this, &Bus::invalidate_dmi);
}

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
  const RelativeAddress relative(payload, routes_[target].first);
  return targets_[target]->transport_dbg(payload);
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
