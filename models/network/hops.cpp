#include "models/network/hops.h"

#include <algorithm>

#include "base/error.h"
#include "models/tlm/systemc_time.h"

namespace gpuvp::models {
namespace {

tlm::tlm_sync_enum answer(tlm::tlm_generic_payload& payload, tlm::tlm_response_status status) {
  payload.set_response_status(status);
  return tlm::TLM_COMPLETED;
}

}  // namespace

NetworkInterface::NetworkInterface(const sc_core::sc_module_name& name, LinkId uplink, Time latency,
                                   std::function<void(Packet&)> receive)
    : sc_module(name), uplink_(uplink), latency_(latency), receive_(std::move(receive)) {
  from_switch.register_nb_transport_fw(this, &NetworkInterface::arrive);
}

void NetworkInterface::send(Packet& packet) {
  packet.route.links.push_back(uplink_);
  tlm::tlm_generic_payload payload;
  payload.set_address(packet.message.to.node);
  payload.set_extension(&packet);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = to_systemc(latency_);
  to_switch->nb_transport_fw(payload, phase, delay);
  payload.clear_extension(&packet);
  if (payload.is_response_error()) throw Error("the network has no node " + std::to_string(packet.message.to.node));
}

tlm::tlm_sync_enum NetworkInterface::arrive(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                            sc_core::sc_time& delay) {
  auto* packet = payload.get_extension<Packet>();
  if (packet == nullptr) return answer(payload, tlm::TLM_COMMAND_ERROR_RESPONSE);
  packet->route.latency += from_systemc(delay);
  receive_(*packet);
  return answer(payload, tlm::TLM_OK_RESPONSE);
}

Switch::Switch(const sc_core::sc_module_name& name, Time latency) : sc_module(name), latency_(latency) {
  inputs.register_nb_transport_fw(this, &Switch::forward);
}

void Switch::add_port(tlm::tlm_base_target_socket_b<64>& next, LinkId link, std::uint64_t first_node,
                      std::uint64_t end_node) {
  outputs_.bind(next);
  ports_.push_back({link, first_node, end_node});
}

tlm::tlm_sync_enum Switch::forward(int /*input*/, tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                   sc_core::sc_time& delay) {
  auto* packet = payload.get_extension<Packet>();
  if (packet == nullptr) return answer(payload, tlm::TLM_COMMAND_ERROR_RESPONSE);
  const std::uint64_t node = payload.get_address();
  const auto port =
      std::ranges::find_if(ports_, [&](const Port& each) { return each.first_node <= node && node < each.end_node; });
  if (port == ports_.end()) return answer(payload, tlm::TLM_ADDRESS_ERROR_RESPONSE);
  packet->route.links.push_back(port->link);
  delay += to_systemc(latency_);
  return outputs_[static_cast<int>(port - ports_.begin())]->nb_transport_fw(payload, phase, delay);
}

}  // namespace gpuvp::models
