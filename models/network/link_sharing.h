#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "base/units.h"

namespace gpuvp::models {

enum class LinkId : std::uint32_t {};
enum class FlowId : std::uint32_t {};

/// Shares links among flows with max-min fairness: a flow gets an equal part of its tightest link, and what it cannot
/// use of the others goes to the rest. A change costs time only for the flows that are linked to it.
class LinkSharing {
 public:
  LinkId add_link(Bandwidth bandwidth);

  /// Starts at `now()`. The route has at least one link, and none twice. The id is free again once the flow has ended.
  FlowId start(std::vector<LinkId> route, Bytes size);
  Time now() const { return now_; }
  /// When the next flow ends, or `never`.
  Time next_event();
  /// `time` is at most `next_event()`. Returns the flows that end then.
  std::vector<FlowId> advance_to(Time time);

  Bandwidth rate(FlowId flow);

 private:
  struct Link {
    double capacity = 0;
    std::vector<FlowId> flows;
    // While rates are worked out.
    std::uint64_t visit = 0;
    double spare = 0;
    std::size_t unsettled = 0;
  };

  struct Flow {
    std::vector<LinkId> route;
    double left = 0;  // bytes, as of `since`
    double rate = 0;
    Time since{}, end = never;
    std::uint64_t visit = 0;
    bool settled = false;
  };

  Link& link(LinkId id) { return links_[static_cast<std::size_t>(id)]; }
  Flow& flow(FlowId id) { return flows_[static_cast<std::size_t>(id)]; }
  std::vector<LinkId> take_affected_links();
  void share_again();
  void settle(FlowId id, double rate);

  Time now_{};
  std::vector<Link> links_;
  std::vector<Flow> flows_;
  std::vector<FlowId> free_ids_;
  std::set<std::pair<Time, FlowId>> ends_;
  std::vector<LinkId> changed_;  // since rates were last worked out
  std::uint64_t visits_ = 0;
};

}  // namespace gpuvp::models
