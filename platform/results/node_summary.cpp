#include "platform/results/node_summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "platform/results/text_table.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t most_rows_printed = 16;
constexpr std::array<std::string_view, 3> state_names{"absent", "up", "failed"};

/// A value is absent where it would divide by nothing.
using Figure = std::optional<double>;

Figure ratio(double part, double whole) { return whole > 0 ? Figure(part / whole) : std::nullopt; }

NodeActivity operator-(const NodeActivity& later, const NodeActivity& earlier) {
  const models::NodeTraffic &now = later.traffic, &then = earlier.traffic;
  return {later.core_seconds - earlier.core_seconds,
          later.gpu_seconds - earlier.gpu_seconds,
          later.rank_seconds - earlier.rank_seconds,
          later.communication_seconds - earlier.communication_seconds,
          {now.messages_sent - then.messages_sent, now.messages_received - then.messages_received, now.sent - then.sent,
           now.received - then.received, now.latency_seconds - then.latency_seconds}};
}

/// The nodes over one span of time.
class Period {
 public:
  Period(std::vector<NodeActivity> activities, Time length)
      : nodes(std::move(activities)), seconds(to_seconds(length)) {
    double sum = 0, count = 0;
    for (const NodeActivity& node : nodes) {
      if (node.rank_seconds <= 0) continue;
      sum += node.compute_seconds();
      ++count;
    }
    mean_compute_ = ratio(sum, count).value_or(0);
  }

  /// Its time computing, over the mean of the nodes that had a process.
  Figure load(const NodeActivity& node) const {
    return node.rank_seconds > 0 ? ratio(node.compute_seconds(), mean_compute_) : std::nullopt;
  }

  /// How far the most loaded node is above the mean.
  double imbalance() const {
    double most = 1;
    for (const NodeActivity& node : nodes) most = std::max(most, load(node).value_or(1));
    return most - 1;
  }

  const std::vector<NodeActivity> nodes;
  const double seconds;

 private:
  double mean_compute_ = 0;
};

Figure mean_latency(const NodeActivity& node) {
  return ratio(node.traffic.latency_seconds, static_cast<double>(node.traffic.messages_received));
}
Figure compute_to_communication(const NodeActivity& node) {
  return ratio(node.compute_seconds(), node.communication_seconds);
}

/// Calls `visit(name, value)`, with a count or a Figure, for all that the summary and the CSV file tell of a node.
template <class Visit>
void for_each_figure(const Period& period, const NodeActivity& node, Visit visit) {
  visit("core_utilization", ratio(node.core_seconds, period.seconds));
  visit("gpu_utilization", ratio(node.gpu_seconds, period.seconds));
  visit("messages_sent", node.traffic.messages_sent);
  visit("sent_bytes", node.traffic.sent.count);
  visit("messages_received", node.traffic.messages_received);
  visit("received_bytes", node.traffic.received.count);
  visit("mean_latency_seconds", mean_latency(node));
  visit("compute_seconds", Figure(node.compute_seconds()));
  visit("communication_seconds", Figure(node.communication_seconds));
  visit("compute_to_communication", compute_to_communication(node));
  visit("load", period.load(node));
}

Period whole_run(const Results& results) {
  std::vector<NodeActivity> nodes;
  for (const NodeResult& node : results.nodes) nodes.push_back(node.activity);
  return {std::move(nodes), results.simulated};
}

void write_place(JsonWriter& json, const RankResult& rank) {
  json.field("node", rank.node).key("gpus").begin_array();
  for (const std::uint32_t gpu : rank.gpus) json.value(gpu);
  json.end_array();
}

void write_figure(JsonWriter& json, std::string_view name, std::uint64_t count) { json.field(name, count); }
void write_figure(JsonWriter& json, std::string_view name, Figure value) {
  if (value) json.field(name, *value);
}

std::string cell(std::uint64_t count) { return std::to_string(count); }
std::string cell(Figure value) { return value ? fmt::format("{:.6g}", *value) : ""; }

}  // namespace

void write_ranks(JsonWriter& json, std::span<const RankResult> ranks) {
  write_place(json, ranks.front());
  if (ranks.size() == 1) return;
  json.key("ranks").begin_array();
  for (const RankResult& rank : ranks) {
    write_place(json.begin_object(), rank);
    if (rank.finish) json.field("finish_seconds", to_seconds(*rank.finish));
    if (rank.is_lost) json.field("lost", true);
    json.field("messages_sent", rank.messages).field("sent_bytes", rank.sent.count);
    json.field("communication_seconds", to_seconds(rank.communicating)).end_object();
  }
  json.end_array();
}

void write_nodes(JsonWriter& json, const Results& results) {
  if (results.nodes.empty()) return;
  const Period period = whole_run(results);
  json.field("load_imbalance", period.imbalance()).key("nodes").begin_array();
  for (const NodeResult& node : results.nodes) {
    json.begin_object().field("state", state_names[static_cast<std::size_t>(node.state)]);
    for_each_figure(period, node.activity, [&](std::string_view name, auto value) { write_figure(json, name, value); });
    json.end_object();
  }
  json.end_array();
}

std::string node_table(const Results& results) {
  if (results.nodes.empty()) return "";
  const Period period = whole_run(results);
  const auto shown = [](Figure value, auto words) { return value ? words(*value) : std::string(no_value); };
  const auto percent = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  const auto times = [](double factor) { return fmt::format("{:.2f}", factor); };
  const auto time = [](double seconds) { return to_text(from_seconds(seconds)); };

  std::vector<std::vector<std::string>> columns{
      {"node"}, {"state"}, {"cores busy"}, {"GPUs busy"}, {"sent"}, {"mean latency"}, {"compute/communication"},
      {"load"}};
  for (std::size_t number = 0; number < std::min(results.nodes.size(), most_rows_printed); ++number) {
    const auto& [state, node] = results.nodes[number];
    const std::array cells{std::to_string(number),
                           std::string(state_names[static_cast<std::size_t>(state)]),
                           shown(ratio(node.core_seconds, period.seconds), percent),
                           shown(ratio(node.gpu_seconds, period.seconds), percent),
                           to_text(node.traffic.sent),
                           shown(mean_latency(node), time),
                           shown(compute_to_communication(node), times),
                           shown(period.load(node), times)};
    for (std::size_t column = 0; column < cells.size(); ++column) columns[column].push_back(cells[column]);
  }
  if (results.nodes.size() <= most_rows_printed) return text_table(columns);
  return text_table(columns) +
         fmt::format("and {} more nodes, in summary.json\n", results.nodes.size() - most_rows_printed);
}

std::string activity_csv(std::span<const ActivitySample> samples) {
  std::string text = "start_seconds,end_seconds,node";
  for_each_figure({{}, {}}, {}, [&](std::string_view name, auto /*value*/) { text += fmt::format(",{}", name); });
  text += ",load_imbalance\n";
  for (std::size_t index = 1; index < samples.size(); ++index) {
    const ActivitySample &start = samples[index - 1], &end = samples[index];
    std::vector<NodeActivity> nodes;
    for (std::size_t node = 0; node < end.nodes.size(); ++node) nodes.push_back(end.nodes[node] - start.nodes[node]);
    const Period period(std::move(nodes), end.time - start.time);
    const std::string imbalance = cell(Figure(period.imbalance()));
    for (std::size_t node = 0; node < period.nodes.size(); ++node) {
      text += fmt::format("{},{},{}", to_seconds(start.time), to_seconds(end.time), node);
      for_each_figure(period, period.nodes[node],
                      [&](std::string_view /*name*/, auto value) { text += "," + cell(value); });
      text += "," + imbalance + "\n";
    }
  }
  return text;
}

}  // namespace gpuvp::platform
