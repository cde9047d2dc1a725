#include "models/network/network.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "models/network/hops.h"
#include "models/tlm/systemc_time.h"

namespace gpuvp::models {
namespace {

/// Between two processes of a node: what one core copies, and a hand-over through a shared cache. Typical, not
/// measured.
constexpr LinkDescription shared_memory{{10e9}, 200ns};
/// What a message takes of its link beside its bytes: the interface's work on it, and the headers.
constexpr Time per_message = 100ns;

}  // namespace

/// A link in each direction.
struct Duplex {
  LinkId out, in;
};

struct GpuPorts {
  GpuLinks description;
  Duplex pcie;
  Duplex to_peers;  // NVLink, or else PCIe again
  LinkId own_memory;
};

struct NodePorts {
  std::vector<GpuPorts> gpus;
  std::map<std::uint32_t, Duplex> processes;  // from their first message within the node
  NodeTraffic traffic;
  std::size_t sending = 0;
  Time sending_since{};
  std::optional<TrackId> track;
};

class Network::Module : public sc_core::sc_module {
 public:
  Module(const sc_core::sc_module_name& name, const NetworkDescription& description,
         const std::vector<NodeLinks>& node_links, EventSink& events)
      : sc_module(name), description_(description), events_(events) {
    for (const NodeLinks& gpus : node_links) {
      NodePorts& node = nodes.emplace_back();
      for (const GpuLinks& gpu : gpus) {
        const Duplex pcie = add_duplex(gpu.pcie.bandwidth);
        node.gpus.push_back(
            {gpu, pcie, gpu.nvlink ? add_duplex(gpu.nvlink->bandwidth) : pcie, transfers.add_link(gpu.own_memory)});
      }
    }
    add_switches();
    SC_METHOD(wake);
    sensitive << due_;
    dont_initialize();
  }

  void send(const Message& message, std::function<void()> on_arrival) {
    if (transfers.now() < systemc_now()) transfers.advance_to(systemc_now());
    Packet packet;
    packet.message = message;
    packet.on_arrival = message.size == Bytes{} ? std::move(on_arrival) : counted(message, std::move(on_arrival));
    if (message.from.node == message.to.node) {
      packet.route = route_within_node(message);
      submit(packet);
    } else {
      packet.route = route_to_interfaces(message);
      if (message.size > Bytes{})
        packet.message.size.count +=
            std::llround(to_seconds(per_message) * description_.link.bandwidth.bytes_per_second);
      interfaces_[message.from.node].send(packet);
    }
    // Rates are worked out once for all the messages that start at this time.
    due_.notify(sc_core::SC_ZERO_TIME);
  }

  Transfers transfers;
  std::vector<NodePorts> nodes;

 private:
  SC_HAS_PROCESS(Module);

  Duplex add_duplex(Bandwidth bandwidth) { return {transfers.add_link(bandwidth), transfers.add_link(bandwidth)}; }

  void add_switches() {
    const Time per_switch = std::min(description_.switch_latency, description_.link.latency);
    const std::size_t per_leaf = std::min<std::size_t>(description_.nodes_per_switch, nodes.size());
    Switch* spine = per_leaf < nodes.size() ? &switches_.emplace_back("spine", per_switch) : nullptr;
    for (std::size_t first = 0; first < nodes.size(); first += per_leaf) {
      Switch& leaf = switches_.emplace_back(fmt::format("switch_{}", first / per_leaf).c_str(), per_switch);
      for (std::size_t node = first; node < std::min(first + per_leaf, nodes.size()); ++node) {
        const Duplex cable = add_duplex(description_.link.bandwidth);
        NetworkInterface& interface = interfaces_.emplace_back(fmt::format("interface_{}", node).c_str(), cable.out,
                                                               description_.link.latency - per_switch,
                                                               [this](Packet& packet) { submit(packet); });
        interface.to_switch.bind(leaf.inputs);
        leaf.add_port(interface.from_switch, cable.in, node, node + 1);
      }
      if (spine == nullptr) continue;
      const Duplex trunk = add_duplex({description_.link.bandwidth.bytes_per_second * static_cast<double>(per_leaf) /
                                       description_.oversubscription});
      leaf.add_port(spine->inputs, trunk.out, 0, nodes.size());
      spine->add_port(leaf.inputs, trunk.in, first, first + per_leaf);
    }
  }

  const GpuPorts& gpu_at(const Endpoint& end) const { return nodes[end.node].gpus.at(end.gpu.value_or(0)); }

  const Duplex& memory_at(const Endpoint& end) {
    std::map<std::uint32_t, Duplex>& processes = nodes[end.node].processes;
    if (!processes.contains(end.process)) processes[end.process] = add_duplex(shared_memory.bandwidth);
    return processes[end.process];
  }

  Route route_within_node(const Message& message) {
    const Endpoint &from = message.from, &to = message.to;
    if (!from.gpu && !to.gpu) return {{memory_at(from).out, memory_at(to).in}, shared_memory.latency};
    if (!to.gpu) return {{gpu_at(from).pcie.out}, gpu_at(from).description.pcie.latency};
    if (!from.gpu) return {{gpu_at(to).pcie.in}, gpu_at(to).description.pcie.latency};
    const GpuPorts &source = gpu_at(from), &target = gpu_at(to);
    if (from.gpu == to.gpu) return {{source.own_memory}, source.description.pcie.latency};
    if (source.description.nvlink && target.description.nvlink) {
      return {{source.to_peers.out, target.to_peers.in}, source.description.nvlink->latency};
    }
    return {{source.pcie.out, target.pcie.in}, source.description.pcie.latency + target.description.pcie.latency};
  }

  /// What lies between the memories and the two interfaces.
  Route route_to_interfaces(const Message& message) const {
    Route route{.latency = std::min(description_.fill_rate.time_of(message.size), description_.longest_fill)};
    const auto add_gpu = [&](const GpuPorts& gpu, LinkId link) {
      route.links.push_back(link);
      route.latency += gpu.description.pcie.latency;
      if (!description_.gpudirect) route.latency += gpu.description.pcie.bandwidth.time_of(message.size);
    };
    if (message.from.gpu) add_gpu(gpu_at(message.from), gpu_at(message.from).pcie.out);
    if (message.to.gpu) add_gpu(gpu_at(message.to), gpu_at(message.to).pcie.in);
    return route;
  }

  void submit(Packet& packet) {
    transfers.submit(packet.message, std::move(packet.route), std::move(packet.on_arrival));
  }

  std::function<void()> counted(const Message& message, std::function<void()> on_arrival) {
    NodePorts& sender = nodes[message.from.node];
    ++sender.traffic.messages_sent;
    sender.traffic.sent += message.size;
    if (sender.sending++ == 0) sender.sending_since = systemc_now();
    return [this, message, sent = systemc_now(), on_arrival = std::move(on_arrival)] {
      NodeTraffic& traffic = nodes[message.to.node].traffic;
      ++traffic.messages_received;
      traffic.received += message.size;
      traffic.latency_seconds += to_seconds(systemc_now() - sent);
      if (--nodes[message.from.node].sending == 0) end_sending_span(message.from.node);
      on_arrival();
    };
  }

  void end_sending_span(std::uint32_t index) {
    NodePorts& node = nodes[index];
    if (!node.track) node.track = events_.track("Network", fmt::format("node {}", index));
    events_.span(*node.track, "sending", node.sending_since, systemc_now(), {});
  }

  void wake() {
    transfers.advance_to(systemc_now());
    transfers.deliver();
    if (const Time next = transfers.next_event(); next != never) due_.notify(to_systemc(next - systemc_now()));
  }

  const NetworkDescription description_;
  EventSink& events_;
  std::deque<NetworkInterface> interfaces_;
  std::deque<Switch> switches_;
  sc_core::sc_event due_;
};

Network::Network(const char* name, const NetworkDescription& description, const std::vector<NodeLinks>& nodes,
                 EventSink& events)
    : module_(std::make_unique<Module>(name, description, nodes, events)) {}

Network::~Network() = default;

void Network::send(const Message& message, std::function<void()> on_arrival) {
  module_->send(message, std::move(on_arrival));
}

bool Network::is_idle() const { return module_->transfers.is_idle(); }

const NodeTraffic& Network::traffic(std::uint32_t node) const { return module_->nodes[node].traffic; }

}  // namespace gpuvp::models
