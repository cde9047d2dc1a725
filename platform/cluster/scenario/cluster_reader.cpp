#include "platform/cluster/scenario/cluster_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "platform/cluster/logs/log_times.h"
#include "platform/scenario/listed_nodes.h"
#include "platform/scenario/network_reader.h"
#include "platform/scenario/node_reader.h"
#include "platform/scenario/number_list.h"

namespace gpuvp::platform::cluster {
namespace {

constexpr std::string_view group_keys[] = {"count", "cpu", "gpu"};
constexpr std::string_view cpu_keys[] = {"cores", "memory"};
constexpr std::string_view gpu_keys[] = {"model", "type", "count", "sharing", "time_slice", "permits"};
constexpr std::int64_t most_nodes = NodeList::most_nodes;

/// The nodes of a group.
struct NodeKind {
  Node node{.gpus = 1};
  GpuType gpu;
  std::string model;  ///< as it is written; empty if it is not
};

class ClusterReader {
 public:
  ClusterReader(const Setting& root, const std::filesystem::path& folder, Study& study,
                std::vector<std::string>& notices)
      : folder_(folder), given_(read_plugins(root, folder)), study_(study), notices_(notices) {}

  void read_nodes(const Setting& root) {
    NodeKind usual;
    read_gpu(Setting(YamlNode{}), std::nullopt, usual);
    usual = read_kind(root, root, usual);
    const auto nodes = root.find("nodes");
    if (nodes && names_a_node_list(*nodes, folder_)) return add_listed_nodes(*nodes, usual);
    if (!nodes || nodes->node().kind == YamlNode::Kind::scalar) {
      return add_nodes(usual, nodes ? nodes->integer(1, most_nodes) : 1);
    }
    for (const Setting& group : nodes->items()) {
      group.allow_keys(group_keys);
      const auto count = group.find("count");
      add_nodes(read_kind(group, root, usual), count ? count->integer(0, most_nodes) : 1);
      if (study_.nodes.size() > most_nodes) group.fail(fmt::format("a cluster has at most {} nodes", most_nodes));
    }
    if (study_.nodes.empty()) nodes->fail("there must be at least one node");
  }

  void read_events(const Setting& events) {
    std::map<std::string_view, std::uint32_t> numbers;
    for (std::uint32_t node = 0; node < study_.nodes.size(); ++node) numbers.emplace(study_.nodes[node].name, node);
    for (const Setting& setting : events.items()) {
      const NodeEvent what = read_event_action(setting);
      const LogTime at = read_log_time(setting.require("at"));
      for (const std::uint32_t node : nodes_in(setting.require("node"), numbers)) {
        study_.events.push_back({at, node, static_cast<Event::Action>(what.action), what.factor});
      }
      check_event_count(setting, study_.events.size());
    }
    std::ranges::stable_sort(study_.events, {}, &Event::at);
  }

 private:
  std::vector<std::uint32_t> nodes_in(const Setting& list,
                                      const std::map<std::string_view, std::uint32_t>& numbers) const {
    std::vector<std::uint32_t> nodes;
    for (const Setting& item : list.items()) {
      if (const auto named = numbers.find(item.text()); named != numbers.end()) {
        nodes.push_back(named->second);
      } else if (item.text().find_first_not_of("0123456789-, ") == std::string::npos) {
        for (const std::uint32_t node : read_numbers(item, "node", "nodes", study_.nodes.size())) {
          if (const auto namesake = numbers.find(std::to_string(node));
              namesake != numbers.end() && namesake->second != node) {
            item.fail(
                fmt::format("{} is the name of one node and the number of another. List the nodes by name", node));
          }
          nodes.push_back(node);
        }
      } else {
        item.fail(fmt::format("no node is named {}. Give names from the node list, or numbers like 0-3",
                              quoted_cell(item.text())));
      }
      if (nodes.size() > study_.nodes.size()) list.fail("a node is named twice");
    }
    return nodes;
  }

  /// `kind` is what `root` describes. The keys of `group` change it.
  NodeKind read_kind(const Setting& group, const Setting& root, NodeKind kind) {
    if (const auto cpu = group.find("cpu")) {
      cpu->allow_keys(cpu_keys);
      if (const auto cores = cpu->find("cores"))
        kind.node.milli_cpus = cores->integer(1, ListedNode::most_cores) * whole;
      if (const auto memory = cpu->find("memory")) kind.node.memory = memory->bytes();
    }
    if (const auto gpu = group.find("gpu")) {
      const std::vector<Setting> groups = gpu->items();
      if (groups.size() != 1)
        gpu->fail("for a job log, a node has one group of GPUs. Give each kind its own group of nodes");
      read_gpu(groups.front(), root.find("gpu"), kind);
    }
    return kind;
  }

  void read_gpu(const Setting& own, const std::optional<Setting>& usual, NodeKind& kind) {
    own.allow_keys(gpu_keys);
    const Setting group = own.inheriting(usual);
    // These two name one card, so they are inherited together or not at all.
    const Setting& card = own.find("model") || own.find("type") ? own : group;
    const auto count = group.find("count");
    const auto model = card.find("model");
    GpuSpec spec = read_gpu_kind(group, folder_, given_, notices_);
    kind.node.gpus = count ? count->integer(0, most_gpus_per_node) : 1;
    kind.model = model ? model->text() : "";
    kind.gpu = {spec.description.name, spec.description, std::move(spec.sharing)};
    if (const auto type = card.find("type")) {
      kind.gpu.name = type->text();
      if (!model) kind.gpu.description = builtin_gpu_in(type->text());
    }
  }

  void add_listed_nodes(const Setting& setting, const NodeKind& usual) {
    const NodeList list = read_listed_nodes(setting, folder_, notices_);
    std::map<std::pair<std::string, std::string>, std::uint32_t> types;
    for (const ListedNode& listed : list.nodes) {
      Node node{listed.name, listed.memory.value_or(usual.node.memory), listed.milli_cpus, listed.gpus};
      if (node.gpus > 0) {
        const auto [entry, is_new] = types.try_emplace({listed.gpu_type, listed.sharing}, study_.gpu_types.size());
        if (is_new) study_.gpu_types.push_back(listed_type(setting, listed, usual));
        node.gpu_type = entry->second;
      }
      add_node(std::move(node));
    }
  }

  GpuType listed_type(const Setting& nodes, const ListedNode& listed, const NodeKind& usual) const {
    GpuType type = usual.gpu;
    type.sharing = listed_sharing(nodes, listed, type.sharing, given_);
    if (listed.gpu_type.empty()) return type;
    type.name = listed.gpu_type;
    const std::optional<models::GpuDescription> builtin = builtin_gpu_in(type.name);
    if (builtin || usual.model.empty()) type.description = builtin;
    return type;
  }

  void add_nodes(const NodeKind& kind, std::int64_t count) {
    Node node = kind.node;
    if (node.gpus > 0 && count > 0) {
      const models::SharingOptions& sharing = kind.gpu.sharing;
      const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", kind.gpu.name, kind.model, sharing.policy,
                                          sharing.time_slice.value_or(Time{}).count(), sharing.permits);
      const auto [entry, is_new] = types_of_groups_.try_emplace(key, study_.gpu_types.size());
      if (is_new) study_.gpu_types.push_back(kind.gpu);
      node.gpu_type = entry->second;
    }
    for (; count > 0; --count) add_node(node);
  }

  void add_node(Node node) {
    if (node.name.empty()) node.name = std::to_string(study_.nodes.size());
    study_.nodes.push_back(std::move(node));
  }

  const std::filesystem::path& folder_;
  UsersModels given_;
  Study& study_;
  std::vector<std::string>& notices_;
  std::map<std::string, std::uint32_t> types_of_groups_;
};

}  // namespace

void read_cluster(const Setting& root, const std::filesystem::path& folder, Study& study,
                  std::vector<std::string>& notices) {
  ClusterReader reader(root, folder, study, notices);
  reader.read_nodes(root);
  if (const auto events = root.find("events")) reader.read_events(*events);
}

LogTime read_log_time(const Setting& setting) {
  return setting.with_place([&written = setting.text()] { return parse_log_time(written); });
}

}  // namespace gpuvp::platform::cluster
