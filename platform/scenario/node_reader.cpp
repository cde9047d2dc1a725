#include "platform/scenario/node_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/add_once.h"
#include "base/shown_text.h"
#include "platform/scenario/cpu_reader.h"
#include "platform/scenario/device_reader.h"
#include "platform/scenario/gpu_description.h"
#include "platform/scenario/listed_nodes.h"
#include "platform/scenario/network_reader.h"

namespace gpuvp::platform {
namespace {

constexpr std::string_view gpu_keys[] = {"model", "count", "sharing", "time_slice", "permits", "watchdog"};
constexpr std::string_view node_keys[] = {"count", "cpu", "gpu"};
constexpr std::string_view default_gpu = "h100";
constexpr std::int64_t most_gpus = 64;
constexpr std::int64_t most_nodes = 1024;
constexpr std::int64_t most_permits = 4096;

models::GpuDescription read_model(const Setting& model, const std::filesystem::path& folder) {
  const bool is_file = model.text().find_first_of("./") != std::string::npos;
  return is_file ? read_gpu_description(model.file(folder))
                 : builtin_gpu(model.choice("GPU model", builtin_gpu_names()));
}

void add_gpus(const Setting& group, const std::filesystem::path& folder, const UsersModels& given,
              std::vector<GpuSpec>& gpus, std::vector<std::string>& notices) {
  group.allow_keys(gpu_keys);
  const GpuSpec gpu = read_gpu_kind(group, folder, given, notices);
  const auto count = group.find("count");
  gpus.insert(gpus.end(), count ? count->integer(0, most_gpus) : 1, gpu);
  if (gpus.size() > most_gpus) group.fail(fmt::format("a node has at most {} GPUs in all", most_gpus));
}

struct NodeKind {
  CpuSpec cpu;
  std::vector<GpuSpec> gpus{{.description = builtin_gpu(default_gpu)}};
};

/// `kind` is what `root` describes. The keys of `group` change it.
NodeKind read_kind(const Setting& group, const Setting& root, NodeKind kind, const std::filesystem::path& folder,
                   const UsersModels& given, std::vector<std::string>& notices) {
  if (const auto cpu = group.find("cpu")) kind.cpu = read_cpu(cpu->inheriting(root.find("cpu")), notices);
  if (const auto gpu = group.find("gpu")) {
    kind.gpus.clear();
    for (const Setting& gpus : gpu->items())
      add_gpus(gpus.inheriting(root.find("gpu")), folder, given, kind.gpus, notices);
  }
  return kind;
}

void add_nodes(const NodeKind& kind, std::int64_t count, Scenario& scenario) {
  for (; count > 0; --count) {
    scenario.nodes.push_back({kind.cpu, static_cast<std::uint32_t>(scenario.gpus.size())});
    for (const GpuSpec& gpu : kind.gpus) scenario.gpus.emplace_back(gpu).node = scenario.nodes.size() - 1;
  }
}

/// The GPU that stands for a listed type: the built-in one of that name, or else `usual`.
GpuSpec listed_gpu(const std::string& type, GpuSpec usual, std::vector<std::string>& notices) {
  if (const auto builtin = builtin_gpu_in(type)) {
    usual.description = *builtin;
  } else if (!type.empty()) {
    notices.push_back(
        fmt::format("there is no description of the GPU type \"{}\", so it is simulated as {}. Set gpu.model",
                    shown(type), usual.description.name));
  }
  return usual;
}

void add_listed_nodes(const Setting& nodes, const NodeKind& usual, const std::filesystem::path& folder,
                      const UsersModels& given, Scenario& scenario) {
  const NodeList list = read_listed_nodes(nodes, folder, scenario.notices);
  if (list.nodes.size() > most_nodes) {
    nodes.fail(fmt::format("tenants can run on at most {} nodes, and the list has {}", most_nodes, list.nodes.size()));
  }
  const GpuSpec usual_gpu = (usual.gpus.empty() ? NodeKind{} : usual).gpus.front();
  std::map<std::string, GpuSpec> types;
  for (const ListedNode& node : list.nodes) {
    if (node.gpus > most_gpus)
      nodes.fail(fmt::format("line {}: for tenants, a node has at most {} GPUs", node.line, most_gpus));
    if (!types.contains(node.gpu_type)) types[node.gpu_type] = listed_gpu(node.gpu_type, usual_gpu, scenario.notices);
    GpuSpec gpu = types[node.gpu_type];
    gpu.sharing = listed_sharing(nodes, node, gpu.sharing, given);
    NodeKind kind{usual.cpu, std::vector(node.gpus, gpu)};
    kind.cpu.cores = std::clamp(node.milli_cpus / 1000, 1U, most_cores);
    if (kind.cpu.clocks.size() != kind.cpu.cores) kind.cpu.clocks.resize(1);
    add_nodes(kind, 1, scenario);
  }
  if (std::ranges::any_of(list.nodes, [](const ListedNode& node) { return node.milli_cpus / 1000 > most_cores; })) {
    scenario.notices.push_back(fmt::format("for tenants, no node of the list has more than {} cores", most_cores));
  }
}

}  // namespace

GpuSpec read_gpu_kind(const Setting& group, const std::filesystem::path& folder, const UsersModels& given,
                      std::vector<std::string>& notices) {
  const auto model = group.find("model");
  GpuSpec gpu{.description = model ? read_model(*model, folder) : builtin_gpu(default_gpu)};
  if (const auto sharing = group.find("sharing")) gpu.sharing = given.sharing(*sharing);
  if (const auto slice = group.find("time_slice")) gpu.sharing.time_slice = slice->time(1us);
  if (const auto permits = group.find("permits")) gpu.sharing.permits = permits->integer(1, most_permits);
  if (const auto watchdog = group.find("watchdog")) gpu.watchdog = watchdog->time(1us);
  for (const std::string_view key : {"time_slice", "permits"}) {
    const auto option = group.find(key);
    if (!option || models::policy_uses(gpu.sharing, key)) continue;
    add_once(notices, fmt::format("{} is not used by the policy \"{}\"", option->name(), gpu.sharing.policy));
  }
  return gpu;
}

void read_nodes(const Setting& root, const std::filesystem::path& folder, Scenario& scenario) {
  const UsersModels given = read_plugins(root, folder);
  const NodeKind usual = read_kind(root, root, {}, folder, given, scenario.notices);
  const auto nodes = root.find("nodes");
  if (nodes && names_a_node_list(*nodes, folder)) {
    add_listed_nodes(*nodes, usual, folder, given, scenario);
  } else if (!nodes || nodes->node().kind == YamlNode::Kind::scalar) {
    add_nodes(usual, nodes ? nodes->integer(1, most_nodes) : 1, scenario);
  } else {
    for (const Setting& group : nodes->items()) {
      group.allow_keys(node_keys);
      const auto count = group.find("count");
      add_nodes(read_kind(group, root, usual, folder, given, scenario.notices),
                count ? count->integer(0, most_nodes) : 1, scenario);
      if (scenario.nodes.size() > most_nodes)
        group.fail(fmt::format("tenants can run on at most {} nodes in all", most_nodes));
    }
    if (scenario.nodes.empty()) nodes->fail("there must be at least one node");
  }
  if (const auto network = root.find("network")) scenario.network = read_network(*network);
  if (const std::optional<models::LinkDescription> link = scenario.network.nvlink) {
    for (GpuSpec& gpu : scenario.gpus) gpu.description.peer_link = {link->bandwidth, link->latency};
  }
  if (const auto events = root.find("events")) scenario.events = read_events(*events, scenario.nodes.size());
  scenario.devices = read_devices(root, given, most_gpus_on_a_node(scenario));
}

std::size_t most_gpus_on_a_node(const Scenario& scenario) {
  std::size_t most = 0;
  for (std::uint32_t node = 0; node < scenario.nodes.size(); ++node)
    most = std::max(most, scenario.gpus_of(node).size());
  return most;
}

}  // namespace gpuvp::platform
