#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "models/network/link_sharing.h"
#include "models/network/transport.h"

namespace gpuvp::models {

/// The way of one message. Its bytes cross all the links at once, and the last arrives `latency` after it has left.
struct Route {
  std::vector<LinkId> links;
  Time latency{};
};

/// The messages under way: each waits for its lane, flows over its links, and arrives.
class Transfers {
 public:
  LinkId add_link(Bandwidth bandwidth) { return sharing_.add_link(bandwidth); }

  Time now() const { return sharing_.now(); }
  /// Starts now.
  void submit(const Message& message, Route route, std::function<void()> on_arrival);
  /// Or `never`.
  Time next_event();
  /// Moves bytes until then. It calls nobody, so it is safe within `submit`'s callers.
  void advance_to(Time time);
  /// Tells of the messages that have arrived.
  void deliver();

  bool is_idle() const { return lanes_.empty(); }

 private:
  using LaneKey = std::array<std::uint32_t, 5>;

  struct Waiting {
    Bytes size;
    Route route;
    std::function<void()> on_arrival;
  };

  struct Lane {
    std::deque<Waiting> queue;  // the first is flowing
    Time last_arrival{};
    std::size_t undelivered = 0;
  };
  using Lanes = std::map<LaneKey, Lane>;

  struct Arrival {
    Lanes::iterator lane;
    std::function<void()> tell;
  };

  void start_first(Lanes::iterator lane);
  void first_has_left(Lanes::iterator lane);

  LinkSharing sharing_;
  Lanes lanes_;
  std::map<FlowId, Lanes::iterator> flowing_;
  std::multimap<Time, Arrival> arrivals_;
};

}  // namespace gpuvp::models
