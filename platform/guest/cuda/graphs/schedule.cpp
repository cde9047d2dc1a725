#include "platform/guest/cuda/graphs/schedule.h"

#include <algorithm>
#include <map>

namespace gpuvp::guest {
namespace {

/// More would only share a GPU's hardware queues.
constexpr std::size_t most_lanes_per_gpu = 8;

using Steps = std::vector<std::size_t>;

class Scheduler {
 public:
  /// Returns the steps of the graph's last nodes.
  Steps add(const Graph& graph, const Steps& before) {
    std::map<const Node*, std::size_t> ends;
    Steps last = graph.nodes().empty() ? before : Steps{};
    for (Node* node : graph.sorted()) {
      Steps dependencies = node->dependencies.empty() ? before : Steps{};
      for (const Node* dependency : node->dependencies) dependencies.push_back(ends[dependency]);
      std::size_t end = place(*node, dependencies);
      if (const auto* child = std::get_if<ChildWork>(&node->work)) end = place(*node, add(*child->graph, {end}));
      ends[node] = end;
      if (node->dependents.empty()) last.push_back(end);
    }
    return last;
  }

  Schedule take() { return std::move(schedule_); }

 private:
  /// For each lane, one more than its latest step that is sure to be over at some point.
  using Knowledge = std::map<std::size_t, std::size_t>;

  static void learn(Knowledge& known, const Knowledge& more) {
    for (const auto& [lane, end] : more) known[lane] = std::max(known[lane], end);
  }

  std::size_t place(Node& node, Steps dependencies) {
    const std::size_t lane = choose_lane(*node.context, dependencies), index = schedule_.steps.size();
    Schedule::Step& step = schedule_.steps.emplace_back(Schedule::Step{&node, lane});
    Knowledge known = lane_ends_[lane] == 0 ? Knowledge{} : known_after_[lane_ends_[lane] - 1];
    // The latest first, since waiting for it may cover the others.
    std::sort(dependencies.rbegin(), dependencies.rend());
    for (const std::size_t dependency : dependencies) {
      if (known[schedule_.steps[dependency].lane] > dependency) continue;
      step.awaited.push_back(dependency);
      learn(known, known_after_[dependency]);
    }
    known[lane] = lane_ends_[lane] = index + 1;
    known_after_.push_back(std::move(known));
    return index;
  }

  /// One whose work the step has to wait for anyway; else a new one; else the one that was used longest ago.
  std::size_t choose_lane(Context& context, const Steps& dependencies) {
    Knowledge known;
    for (const std::size_t dependency : dependencies) learn(known, known_after_[dependency]);
    std::size_t count = 0, oldest = 0;
    for (std::size_t lane = 0; lane < schedule_.lanes.size(); ++lane) {
      if (schedule_.lanes[lane].context != &context) continue;
      if (known[lane] == lane_ends_[lane]) return lane;
      if (count++ == 0 || lane_ends_[lane] < lane_ends_[oldest]) oldest = lane;
    }
    if (count == most_lanes_per_gpu) return oldest;
    schedule_.lanes.push_back({&context, count});
    lane_ends_.push_back(0);
    return schedule_.lanes.size() - 1;
  }

  Schedule schedule_;
  std::vector<Knowledge> known_after_;  // by step
  std::vector<std::size_t> lane_ends_;  // one more than each lane's latest step
};

}  // namespace

Schedule make_schedule(const Graph& graph) {
  Scheduler scheduler;
  scheduler.add(graph, {});
  return scheduler.take();
}

}  // namespace gpuvp::guest
