#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <functional>
#include <systemc>
#include <tlm>
#include <vector>

#include "models/network/transfers.h"

/// The TLM devices of a network. A message is a posted transaction, addressed to a node's number. It crosses the
/// devices in no time, and each adds its link and annotates its latency. The last hands it to the Transfers, which know
/// when it arrives, since that depends on all the other messages on those links.
namespace gpuvp::models {

/// Goes with a transaction's TLM_IGNORE_COMMAND.
struct Packet : tlm::tlm_extension<Packet> {
  Message message;
  Route route;
  std::function<void()> on_arrival;

  tlm_extension_base* clone() const override { return new Packet(*this); }
  void copy_from(const tlm_extension_base& other) override { *this = static_cast<const Packet&>(other); }
};

class NetworkInterface : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<NetworkInterface, 64> to_switch{"to_switch"};
  tlm_utils::simple_target_socket<NetworkInterface, 64> from_switch{"from_switch"};

  /// `receive` gets each packet that is for this node, with its whole route.
  NetworkInterface(const sc_core::sc_module_name& name, LinkId uplink, Time latency,
                   std::function<void(Packet&)> receive);

  /// Throws an Error if no switch knows the node.
  void send(Packet& packet);

 private:
  tlm::tlm_sync_enum arrive(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);

  LinkId uplink_;
  Time latency_;
  std::function<void(Packet&)> receive_;
};

/// Within it, ports do not hinder each other.
class Switch : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Switch, 64> inputs{"inputs"};

  Switch(const sc_core::sc_module_name& name, Time latency);

  /// Sends the nodes from `first_node` to before `end_node` there, over `link`, unless an earlier port has them.
  void add_port(tlm::tlm_base_target_socket_b<64>& next, LinkId link, std::uint64_t first_node, std::uint64_t end_node);

 private:
  struct Port {
    LinkId link;
    std::uint64_t first_node, end_node;
  };

  tlm::tlm_sync_enum forward(int input, tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);

  tlm_utils::multi_passthrough_initiator_socket<Switch, 64> outputs_{"outputs"};
  Time latency_;
  std::vector<Port> ports_;
};

}  // namespace gpuvp::models
