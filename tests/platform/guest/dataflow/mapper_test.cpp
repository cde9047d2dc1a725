#include "platform/guest/dataflow/mapper.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <stdexcept>

namespace gpuvp::dataflow {

void fail(const std::string& cause) { throw std::runtime_error(cause); }

namespace {

constexpr double never = 1e300;

struct Node {
  int lanes = 1;
  double task_seconds = 1;
  double joins = 0, fails = never;
  double slow_from = never, slow_until = never;  ///< 20 times
};

/// Stands for the dispatcher and the ranks. An item is one number, which a stage makes from its inputs' numbers.
class Cluster {
 public:
  Cluster(Mapping mapping, std::vector<Node> nodes) : tasks_done(nodes.size()), nodes_(std::move(nodes)) {
    plan.mapping = mapping;
  }

  void add_stage(std::vector<std::size_t> inputs, std::size_t capacity) {
    Stage& stage = plan.stages.emplace_back(Stage{.name = "stage", .capacity = capacity, .inputs = std::move(inputs)});
    stage.cpu = [](std::size_t /*item*/, const Bytes* /*inputs*/, Bytes /*output*/) {};
  }

  void add_sink(std::size_t channel) {
    plan.sinks.push_back({channel, [this, channel, sink = plan.sinks.size()](std::size_t item, Bytes bytes) {
                            EXPECT_EQ(item * plan.sinks.size() + sink, deliveries++);
                            EXPECT_EQ(detail::as<std::size_t>(bytes)[0], expected(channel, item));
                          }});
  }

  /// Returns the time at which it has ended.
  double run(std::size_t items) {
    channels_.emplace(plan, items);
    mapper_.emplace(plan, nodes_.size());
    made_.assign(plan.stages.size(), std::vector<bool>(items));
    for (int rank = 0; rank < std::ssize(nodes_); ++rank) {
      free_at_.emplace_back(nodes_[rank].lanes, 0.0);
      if (nodes_[rank].joins < nodes_[rank].fails)
        events_.emplace(nodes_[rank].joins, [this, rank] { mapper_->joined(rank, {nodes_[rank].lanes, 0}); });
      if (nodes_[rank].fails != never) events_.emplace(nodes_[rank].fails, [this, rank] { mapper_->lost(rank); });
    }
    while (!channels_->are_drained()) {
      dispatch();
      if (channels_->feed_and_deliver()) continue;
      if (events_.empty()) throw std::runtime_error("it is stuck");
      auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    return now_;
  }

  Plan plan;
  std::size_t deliveries = 0;
  std::vector<int> tasks_done;

 private:
  std::size_t expected(std::size_t stage, std::size_t item) const {
    std::size_t number = item + 1000 * stage;
    for (const std::size_t input : plan.stages[stage].inputs) number = 31 * number + expected(input, item);
    return number;
  }

  void dispatch() {
    for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
      while (const auto item = channels_->ready_item(stage)) {
        const auto rank = mapper_->choose(stage, *item, *channels_, now_);
        if (!rank) break;
        start(stage, *item, *rank);
      }
    }
  }

  /// Whatever is a whole capacity before the item must have been made, and used by every stage that reads it.
  void check_bound(std::size_t stage, std::size_t item) const {
    if (item < plan.stages[stage].capacity) return;
    for (std::size_t each = 0; each < plan.stages.size(); ++each) {
      if (each != stage && std::ranges::count(plan.stages[each].inputs, stage) == 0) continue;
      EXPECT_TRUE(made_[each][item - plan.stages[stage].capacity]);
    }
  }

  void start(std::size_t stage, std::size_t item, int rank) {
    EXPECT_TRUE(mapper_->has_joined(rank) && !mapper_->is_lost(rank));
    check_bound(stage, item);
    std::size_t number = item + 1000 * stage;
    for (const Item& input : channels_->start(stage, item))
      number = 31 * number + detail::as<std::size_t>(input.bytes)[0];
    mapper_->started(rank, stage);

    const Node& node = nodes_[rank];
    double& free_at = *std::ranges::min_element(free_at_[rank]);
    const double begin = std::max(free_at, now_);
    const double seconds = node.task_seconds * (begin >= node.slow_from && begin < node.slow_until ? 20 : 1);
    free_at = begin + seconds;
    events_.emplace(std::min(free_at, node.fails), [=, this] {
      mapper_->ended(rank, stage);
      if (mapper_->is_lost(rank)) return channels_->put_back(stage, item);
      EXPECT_FALSE(made_[stage][item]);
      made_[stage][item] = true;
      ++tasks_done[rank];
      const Item output = allocate_item(sizeof number);
      detail::as<std::size_t>(output.bytes)[0] = number;
      mapper_->measured(rank, stage, {nodes_[rank].lanes / seconds, seconds}, now_);
      channels_->finish(stage, item, output);
    });
  }

  std::vector<Node> nodes_;
  std::optional<Channels> channels_;
  std::optional<Mapper> mapper_;
  std::multimap<double, std::function<void()>> events_;
  std::vector<std::vector<double>> free_at_;  ///< by rank and lane
  std::vector<std::vector<bool>> made_;       ///< by stage and item
  double now_ = 0;
};

/// The first is there from start to end.
std::vector<Node> random_nodes(std::mt19937& random, bool may_fail) {
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  std::vector<Node> nodes(1 + below(6));
  for (Node& node : nodes) {
    node = {.lanes = 1 + below(4), .task_seconds = 0.1 * (1 + below(40))};
    if (below(3) == 0) node.slow_from = below(50);
    if (&node == nodes.data()) continue;
    if (below(3) == 0) node.joins = below(50);
    if (below(2) == 0 && may_fail) node.fails = 0.1 * below(800);
  }
  return nodes;
}

TEST(DataflowMapper, AnyGraphDeliversEachItemOnceAndInOrderWhateverBefallsTheNodes) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](std::size_t end) { return random() % end; };
    const auto mapping = static_cast<Mapping>(seed % 3);
    Cluster cluster(mapping, random_nodes(random, mapping != Mapping::fixed));
    for (std::size_t stage = 0, stages = 1 + below(5); stage < stages; ++stage) {
      std::vector<std::size_t> inputs(stage == 0 ? 0 : below(3));
      for (std::size_t& input : inputs) input = below(stage);
      cluster.add_stage(inputs, 1 + below(12));
      if (below(2) == 0) cluster.add_sink(below(stage + 1));
    }
    const std::size_t items = below(40);
    cluster.run(items);
    EXPECT_EQ(cluster.deliveries, items * cluster.plan.sinks.size());
  }
}

double seconds_of(Mapping mapping, const std::vector<Node>& nodes, std::size_t items) {
  Cluster cluster(mapping, nodes);
  cluster.add_stage({}, default_capacity);
  return cluster.run(items);
}

TEST(DataflowMapper, TheDynamicMappingsComeNearTheSumOfTheCapacities) {
  const std::vector<Node> nodes{{.lanes = 4}, {.lanes = 2, .task_seconds = 2}, {.task_seconds = 4}};
  const double best = 1200 / (4 + 1 + 0.25);
  EXPECT_EQ(seconds_of(Mapping::fixed, nodes, 1200), 400 * 4);
  EXPECT_LT(seconds_of(Mapping::central, nodes, 1200), 1.03 * best);
  EXPECT_LT(seconds_of(Mapping::two_level, nodes, 1200), 1.03 * best);
}

TEST(DataflowMapper, TwoLevelsLeaveOutANodeThatWouldHoldUpTheChannel) {
  const std::vector<Node> nodes{{.lanes = 4}, {.task_seconds = 100}};
  EXPECT_LT(seconds_of(Mapping::two_level, nodes, 4000), 0.25 * seconds_of(Mapping::central, nodes, 4000));
}

TEST(DataflowMapper, TwoLevelsTakeBackANodeThatHasRecovered) {
  Cluster cluster(Mapping::two_level, {{.lanes = 4}, {.lanes = 4, .slow_from = 0, .slow_until = 50}});
  cluster.add_stage({}, 16);
  cluster.run(8000);
  EXPECT_GT(cluster.tasks_done[1], 3400);
}

}  // namespace
}  // namespace gpuvp::dataflow
