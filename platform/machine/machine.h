#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "models/network/network.h"
#include "platform/machine/node.h"
#include "platform/results/node_results.h"

namespace gpuvp::platform {

/// All the hardware of a scenario: its nodes, the network between them, and the events that befall them.
/// SystemC elaborates once, so a process can make one machine, and must keep it.
class Machine {
 public:
  Machine(const Scenario& scenario, EventSink& events);

  Node& node(std::uint32_t number) { return nodes_[number].node; }
  std::size_t node_count() const { return nodes_.size(); }
  models::Transport& network() { return network_; }
  Clock& clock() { return node(0).os().clock(); }
  Time now() const;

  NodeResult::State state(std::uint32_t number) const { return nodes_[number].state; }
  /// Calls `action` now, or when an absent node joins or fails.
  void once_not_absent(std::uint32_t number, std::function<void()> action);
  /// `action` gets the node's number, and has to end all that runs there.
  void on_failure(std::function<void(std::uint32_t)> action) { failure_listeners_.push_back(std::move(action)); }

  /// Simulates on, but not past `end`, for a stretch that is short in wall-clock time.
  void advance(Time end);
  /// Called from within `advance`, makes it return at the present time.
  static void pause();
  /// Whether all tasks wait for something that nothing is going to do.
  bool is_stuck() const;

  ActivitySample sample();

 private:
  /// Puts a node's name before the headings of its rows.
  class NodeEvents : public EventSink {
   public:
    NodeEvents(EventSink& all, std::string prefix) : all_(all), prefix_(std::move(prefix)) {}

    TrackId track(std::string_view group, std::string_view name) override {
      return all_.track(prefix_ + std::string(group), name);
    }
    void span(TrackId track, std::string_view name, Time start, Time end,
              std::initializer_list<SpanDetail> details) override {
      all_.span(track, name, start, end, details);
    }
    void notice(std::string_view text) override { all_.notice(text); }

   private:
    EventSink& all_;
    std::string prefix_;
  };

  struct Member {
    Member(const Scenario& scenario, std::uint32_t number, EventSink& all_events);

    NodeEvents events;
    Node node;
    NodeResult::State state = NodeResult::State::up;
    std::vector<std::function<void()>> awaiting;
  };

  static std::deque<Member> make_nodes(const Scenario& scenario, EventSink& events);
  void apply(const NodeEvent& event);

  std::deque<Member> nodes_;
  models::Network network_;
  std::vector<std::function<void(std::uint32_t)>> failure_listeners_;
};

}  // namespace gpuvp::platform
