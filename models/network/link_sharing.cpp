#include "models/network/link_sharing.h"

#include <algorithm>
#include <cassert>

namespace gpuvp::models {

LinkId LinkSharing::add_link(Bandwidth bandwidth) {
  links_.push_back({bandwidth.bytes_per_second});
  return static_cast<LinkId>(links_.size() - 1);
}

FlowId LinkSharing::start(std::vector<LinkId> route, Bytes size) {
  assert(!route.empty());
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<FlowId>(flows_.size()));
    flows_.emplace_back();
  }
  const FlowId id = free_ids_.back();
  free_ids_.pop_back();
  for (const LinkId hop : route) link(hop).flows.push_back(id);
  changed_.push_back(route.front());
  flow(id) = {.route = std::move(route), .left = static_cast<double>(size.count), .since = now_};
  return id;
}

Time LinkSharing::next_event() {
  share_again();
  return ends_.empty() ? never : ends_.begin()->first;
}

std::vector<FlowId> LinkSharing::advance_to(Time time) {
  if (time > now_) share_again();
  now_ = time;
  std::vector<FlowId> ended;
  for (; !ends_.empty() && ends_.begin()->first <= now_; ends_.erase(ends_.begin())) {
    const FlowId id = ended.emplace_back(ends_.begin()->second);
    for (const LinkId hop : flow(id).route) {
      std::erase(link(hop).flows, id);
      changed_.push_back(hop);
    }
    free_ids_.push_back(id);
  }
  return ended;
}

Bandwidth LinkSharing::rate(FlowId id) {
  share_again();
  return {flow(id).rate};
}

/// The changed links, and all that flows join to them.
std::vector<LinkId> LinkSharing::take_affected_links() {
  ++visits_;
  std::vector<LinkId> affected;
  const auto reach = [&](LinkId id) {
    Link& reached = link(id);
    if (std::exchange(reached.visit, visits_) == visits_) return;
    reached.spare = reached.capacity;
    reached.unsettled = reached.flows.size();
    affected.push_back(id);
  };
  for (const LinkId id : changed_) reach(id);
  changed_.clear();
  for (std::size_t next = 0; next < affected.size(); ++next) {  // NOLINT(modernize-loop-convert): the list grows
    for (const FlowId id : link(affected[next]).flows) {
      if (std::exchange(flow(id).visit, visits_) == visits_) continue;
      flow(id).settled = false;
      for (const LinkId hop : flow(id).route) reach(hop);
    }
  }
  return affected;
}

void LinkSharing::share_again() {
  if (changed_.empty()) return;
  const auto share_of = [&](LinkId id) { return link(id).spare / static_cast<double>(link(id).unsettled); };
  for (std::vector<LinkId> open = take_affected_links();;) {
    std::erase_if(open, [&](LinkId id) { return link(id).unsettled == 0; });
    if (open.empty()) return;
    // Like links tie, and are settled in one pass. The margin is for rounding.
    const double least = share_of(std::ranges::min(open, {}, share_of));
    for (const LinkId id : open) {
      if (link(id).unsettled == 0 || share_of(id) > least * (1 + 1e-12)) continue;
      for (const FlowId user : link(id).flows) settle(user, least);
    }
  }
}

void LinkSharing::settle(FlowId id, double rate) {
  Flow& its = flow(id);
  if (std::exchange(its.settled, true)) return;
  for (const LinkId hop : its.route) {
    link(hop).spare -= rate;
    --link(hop).unsettled;
  }
  if (rate == its.rate) return;
  ends_.erase({its.end, id});
  its.left = std::max(0.0, its.left - its.rate * to_seconds(now_ - its.since));
  its.since = now_;
  its.rate = rate;
  its.end = later_by(now_, from_seconds(its.left / rate));
  ends_.emplace(its.end, id);
}

}  // namespace gpuvp::models
