#include "models/network/transfers.h"

#include <algorithm>

namespace gpuvp::models {

void Transfers::submit(const Message& message, Route route, std::function<void()> on_arrival) {
  const LaneKey key{message.from.node, message.from.process, message.to.node, message.to.process, message.lane};
  const Lanes::iterator lane = lanes_.try_emplace(key).first;
  ++lane->second.undelivered;
  lane->second.queue.push_back({message.size, std::move(route), std::move(on_arrival)});
  if (lane->second.queue.size() == 1) start_first(lane);
}

Time Transfers::next_event() {
  return std::min(sharing_.next_event(), arrivals_.empty() ? never : arrivals_.begin()->first);
}

void Transfers::advance_to(Time time) {
  while (sharing_.next_event() <= time) {
    // An id may be used again as soon as the next flow starts.
    std::vector<Lanes::iterator> lanes;
    for (const FlowId flow : sharing_.advance_to(sharing_.next_event()))
      lanes.push_back(flowing_.extract(flow).mapped());
    for (const Lanes::iterator lane : lanes) {
      first_has_left(lane);
      start_first(lane);
    }
  }
  sharing_.advance_to(time);
}

void Transfers::deliver() {
  while (!arrivals_.empty() && arrivals_.begin()->first <= sharing_.now()) {
    const Arrival arrival = std::move(arrivals_.extract(arrivals_.begin()).mapped());
    if (--arrival.lane->second.undelivered == 0) lanes_.erase(arrival.lane);
    arrival.tell();
  }
}

void Transfers::start_first(Lanes::iterator lane) {
  std::deque<Waiting>& queue = lane->second.queue;
  while (!queue.empty() && (queue.front().size == Bytes{} || queue.front().route.links.empty())) first_has_left(lane);
  if (!queue.empty()) flowing_[sharing_.start(std::move(queue.front().route.links), queue.front().size)] = lane;
}

void Transfers::first_has_left(Lanes::iterator lane) {
  auto& [queue, last_arrival, undelivered] = lane->second;
  last_arrival = std::max(last_arrival, later_by(sharing_.now(), queue.front().route.latency));
  arrivals_.emplace(last_arrival, Arrival{lane, std::move(queue.front().on_arrival)});
  queue.pop_front();
}

}  // namespace gpuvp::models
