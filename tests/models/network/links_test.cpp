#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/random.h"
#include "models/network/transfers.h"

namespace gpuvp::tests {
namespace {

using namespace models;

TEST(LinkSharing, GivesToOthersWhatAFlowCannotUse) {
  LinkSharing sharing;
  const LinkId wide = sharing.add_link({10e9}), narrow = sharing.add_link({2e9});
  const FlowId held_back = sharing.start({wide, narrow}, {2'000'000});
  const FlowId first = sharing.start({wide}, {9'000'000}), second = sharing.start({wide}, {14'000'000});
  EXPECT_EQ(sharing.rate(held_back).bytes_per_second, 2e9);
  EXPECT_EQ(sharing.rate(first).bytes_per_second, 4e9);

  for (const auto& [time, flow] : {std::pair<Time, FlowId>{1000us, held_back}, {2000us, first}, {2500us, second}}) {
    ASSERT_EQ(sharing.next_event(), time);
    EXPECT_EQ(sharing.advance_to(time), std::vector{flow});
  }
  EXPECT_EQ(sharing.next_event(), never);
}

struct KnownFlow {
  std::vector<LinkId> route;
  double left;
};

/// Rates are max-min fair if no link is overfull, and each flow has a full link on which no other is faster.
bool is_fair(LinkSharing& sharing, const std::map<LinkId, double>& capacities,
             const std::map<FlowId, KnownFlow>& flows) {
  std::map<LinkId, double> used, fastest;
  for (const auto& [id, flow] : flows) {
    for (const LinkId link : flow.route) {
      used[link] += sharing.rate(id).bytes_per_second;
      fastest[link] = std::max(fastest[link], sharing.rate(id).bytes_per_second);
    }
  }
  const auto has_bottleneck = [&](const auto& flow) {
    return std::ranges::any_of(flow.second.route, [&](LinkId link) {
      return used[link] > capacities.at(link) * (1 - 1e-9) &&
             sharing.rate(flow.first).bytes_per_second > fastest[link] * (1 - 1e-9);
    });
  };
  const auto is_overfull = [&](const auto& link) { return link.second > capacities.at(link.first) * (1 + 1e-9); };
  return std::ranges::none_of(used, is_overfull) && std::ranges::all_of(flows, has_bottleneck);
}

TEST(LinkSharing, IsFairAndDeliversEveryByteWhateverComesAndGoes) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    RandomStream random(seed, "flows");
    LinkSharing sharing;
    std::map<LinkId, double> capacities;
    for (int count = 0; count < 8; ++count) {
      const double capacity = 1e9 * static_cast<double>(1 + random.below(4));
      capacities[sharing.add_link({capacity})] = capacity;
    }
    std::map<FlowId, KnownFlow> flows;
    for (int step = 0; step < 200; ++step) {
      if (flows.empty() || random.below(2) == 0) {
        std::vector<LinkId> route{LinkId(random.below(4))};
        if (random.below(3) > 0) route.push_back(LinkId(4 + random.below(4)));
        const Bytes size{1 + random.below(1'000'000)};
        flows[sharing.start(route, size)] = {route, static_cast<double>(size.count)};
      }
      ASSERT_TRUE(is_fair(sharing, capacities, flows)) << seed;
      const Time until = std::min(sharing.next_event(), sharing.now() + Time(random.below(300'000'000)));
      for (auto& [id, flow] : flows) {
        flow.left -= sharing.rate(id).bytes_per_second * to_seconds(until - sharing.now());
        ASSERT_GT(flow.left, -0.01);
      }
      for (const FlowId id : sharing.advance_to(until)) ASSERT_LT(flows.extract(id).mapped().left, 0.01);
    }
  }
}

TEST(Transfers, KeepsALanesOrderAndLetsOtherLanesPass) {
  Transfers transfers;
  const LinkId link = transfers.add_link({1e9});
  std::vector<std::pair<char, Time>> arrivals;
  const auto submit = [&](char name, std::uint32_t lane, Bytes size, Time latency) {
    transfers.submit({.size = size, .lane = lane}, {{link}, latency},
                     [&, name] { arrivals.emplace_back(name, transfers.now()); });
  };
  submit('a', 0, {3000}, 10us);
  submit('b', 0, {0}, 1us);
  submit('c', 1, {1000}, 1us);
  submit('d', 0, {8000}, 5us);
  while (!transfers.is_idle()) {
    transfers.advance_to(transfers.next_event());
    transfers.deliver();
  }
  EXPECT_EQ(arrivals, (std::vector<std::pair<char, Time>>{{'c', 3us}, {'a', 14us}, {'b', 14us}, {'d', 17us}}));
}

}  // namespace
}  // namespace gpuvp::tests
