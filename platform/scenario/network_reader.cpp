#include "platform/scenario/network_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/scenario/number_list.h"

namespace gpuvp::platform {
namespace {

constexpr std::string_view network_keys[] = {"preset",           "bandwidth",        "latency",  "gpudirect",
                                             "nodes_per_switch", "oversubscription", "gpu_link", "failure_detection"};
constexpr std::string_view presets[] = {"infiniband", "ethernet"};
constexpr std::string_view gpu_links[] = {"pcie", "nvlink"};
constexpr std::string_view link_keys[] = {"bandwidth", "latency"};
constexpr std::string_view event_keys[] = {"at", "node", "action", "factor"};
constexpr std::string_view actions[] = {"join", "slow", "fail"};
constexpr std::size_t most_events = 1'000'000;
constexpr Time longest_latency = 10s;

/// TCP over 25 Gbit/s Ethernet, in round figures.
NetworkSpec ethernet() {
  return {.links = {.link = {{2.9e9}, 15us}, .switch_latency = 1us, .fill_rate = {1e9}, .longest_fill = 30us},
          .message_cost = 2us};
}

void read_link(const Setting& group, models::LinkDescription& link) {
  if (const auto bandwidth = group.find("bandwidth")) {
    link.bandwidth = bandwidth->bandwidth();
    if (link.bandwidth.bytes_per_second < 1e3) bandwidth->fail("must be at least 1kB/s");
  }
  if (const auto latency = group.find("latency")) {
    link.latency = latency->time();
    if (link.latency > longest_latency) latency->fail(fmt::format("must be at most {}", to_text(longest_latency)));
  }
}

std::optional<models::LinkDescription> read_gpu_link(const Setting& setting) {
  if (setting.node().kind != YamlNode::Kind::map) {
    return setting.choice("link between GPUs", gpu_links) == "nvlink" ? std::optional(default_nvlink) : std::nullopt;
  }
  setting.allow_keys(link_keys);
  models::LinkDescription link = default_nvlink;
  read_link(setting, link);
  return link;
}

}  // namespace

/// 100 Gbit/s EDR. docs/network.md says which of OSU's measurements each figure comes from.
NetworkSpec default_network() {
  return {.links = {.link = {{12.32e9}, 700ns},
                    .switch_latency = 130ns,
                    .fill_rate = {2.5e9},
                    .longest_fill = 3700ns,
                    .gpudirect = true},
          .message_cost = 0ns};
}

NetworkSpec read_network(const Setting& network) {
  network.allow_keys(network_keys);
  const auto preset = network.find("preset");
  NetworkSpec spec = preset && preset->choice("network", presets) == "ethernet" ? ethernet() : default_network();
  read_link(network, spec.links.link);
  if (const auto gpudirect = network.find("gpudirect")) spec.links.gpudirect = gpudirect->flag();
  if (const auto per_switch = network.find("nodes_per_switch"))
    spec.links.nodes_per_switch = per_switch->integer(1, INT32_MAX);
  if (const auto ratio = network.find("oversubscription")) {
    if (!network.find("nodes_per_switch"))
      ratio->fail_at_key("one switch has no links to oversubscribe. Give nodes_per_switch too");
    spec.links.oversubscription = ratio->number(1, 1e4);
  }
  if (const auto link = network.find("gpu_link")) spec.nvlink = read_gpu_link(*link);
  if (const auto detection = network.find("failure_detection")) spec.failure_detection = detection->time();
  return spec;
}

NodeEvent read_event_action(const Setting& setting) {
  setting.allow_keys(event_keys);
  NodeEvent event;
  const std::string_view action = setting.require("action").choice("action", actions);
  event.action = static_cast<NodeEvent::Action>(std::ranges::find(actions, action) - actions);
  if (event.action == NodeEvent::Action::slow) {
    event.factor = setting.require("factor").number(1, 1e4);
  } else if (const auto factor = setting.find("factor")) {
    factor->fail_at_key("only the action \"slow\" has a factor");
  }
  return event;
}

void check_event_count(const Setting& event, std::size_t count) {
  if (count > most_events) event.fail(fmt::format("there may be at most {} events, counting each node's", most_events));
}

std::vector<NodeEvent> read_events(const Setting& events, std::size_t node_count) {
  std::vector<NodeEvent> all;
  for (const Setting& setting : events.items()) {
    NodeEvent event = read_event_action(setting);
    event.at = setting.require("at").time();
    for (const std::uint32_t node : read_numbers(setting.require("node"), "node", "nodes", node_count)) {
      event.node = node;
      all.push_back(event);
    }
    check_event_count(setting, all.size());
  }
  std::ranges::stable_sort(all, {}, &NodeEvent::at);
  return all;
}

}  // namespace gpuvp::platform
