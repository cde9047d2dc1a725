#include "platform/machine/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "models/tlm/run_systemc.h"
#include "models/tlm/systemc_time.h"

/// SystemC's library refers to this, for programs that leave main() to it.
[[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 0; }

namespace gpuvp::platform {
namespace {

/// Between stretches the caller looks for Ctrl-C and for the end. They are the same in every run.
constexpr Time stretch = 200us;

std::vector<models::NodeLinks> links_of(const Scenario& scenario) {
  std::vector<models::NodeLinks> nodes(scenario.nodes.size());
  for (const GpuSpec& gpu : scenario.gpus) {
    const models::GpuDescription& card = gpu.description;
    // A copy within a memory reads it and writes it.
    nodes[gpu.node].push_back({{card.pinned_to_device, card.pcie_latency},
                               scenario.network.nvlink,
                               {card.memory_bandwidth.bytes_per_second / 2}});
  }
  return nodes;
}

}  // namespace

Machine::Member::Member(const Scenario& scenario, std::uint32_t number, EventSink& all_events)
    : events(all_events, scenario.nodes.size() == 1 ? "" : fmt::format("node {} ", number)),
      node(scenario, number, events) {}

std::deque<Machine::Member> Machine::make_nodes(const Scenario& scenario, EventSink& events) {
  // Standard output belongs to the simulated program.
  ::setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  sc_core::sc_report_handler::set_actions(sc_core::SC_INFO, sc_core::SC_DO_NOTHING);
  sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
  std::deque<Member> nodes;
  for (std::uint32_t number = 0; number < scenario.nodes.size(); ++number) nodes.emplace_back(scenario, number, events);
  return nodes;
}

Machine::Machine(const Scenario& scenario, EventSink& events)
    : nodes_(make_nodes(scenario, events)), network_("network", scenario.network.links, links_of(scenario), events) {
  models::run_systemc_for({});
  for (const NodeEvent& event : std::views::reverse(scenario.events)) {
    if (event.action == NodeEvent::Action::slow) continue;
    nodes_[event.node].state =
        event.action == NodeEvent::Action::join ? NodeResult::State::absent : NodeResult::State::up;
  }
  for (const NodeEvent& event : scenario.events) clock().call_at(event.at, [this, event] { apply(event); });
}

Time Machine::now() const { return models::systemc_now(); }

void Machine::once_not_absent(std::uint32_t number, std::function<void()> action) {
  if (state(number) != NodeResult::State::absent) return action();
  nodes_[number].awaiting.push_back(std::move(action));
}

void Machine::apply(const NodeEvent& event) {
  Member& member = nodes_[event.node];
  if (event.action == NodeEvent::Action::slow) return member.node.slow_down(event.factor);
  member.state = event.action == NodeEvent::Action::join ? NodeResult::State::up : NodeResult::State::failed;
  for (const std::function<void()>& action : std::exchange(member.awaiting, {})) action();
  if (member.state != NodeResult::State::failed) return;
  for (const auto& listener : failure_listeners_) listener(event.node);
}

void Machine::advance(Time end) {
  const auto idle = std::min<std::uint64_t>(sc_core::sc_time_to_pending_activity().value(), never.count());
  const Time span = std::min(end - now(), later_by(Time{static_cast<Time::rep>(idle)}, stretch));
  models::run_systemc_for(span);
}

void Machine::pause() { sc_core::sc_pause(); }

bool Machine::is_stuck() const {
  if (!sc_core::sc_pending_activity()) return true;
  return network_.is_idle() &&
         std::ranges::all_of(nodes_, [](const Member& member) { return member.node.is_passive(); });
}

ActivitySample Machine::sample() {
  ActivitySample sample{now()};
  for (std::uint32_t number = 0; number < nodes_.size(); ++number) {
    sample.nodes.emplace_back(node(number).activity()).traffic = network_.traffic(number);
  }
  return sample;
}

}  // namespace gpuvp::platform
