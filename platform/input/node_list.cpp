#include "platform/input/node_list.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "platform/input/table_reader.h"

namespace gpuvp::platform {
namespace {

constexpr std::string_view own_titles[] = {"name", "count", "cores", "memory", "gpus", "gpu_type", "sharing"};
constexpr std::uint64_t most_mebibytes = 1 << 30;
constexpr std::size_t longest_name = 255;

bool is_openb(const Header& header) { return header.has("cpu_milli") && header.has("gpu") && !header.has("num_gpu"); }
bool is_own(const Header& header) { return header.has("cores") && !header.has("run_time") && !header.has("submit"); }

std::string name_in(const Row& row, const Column& column) {
  if (row.text(column).size() > longest_name) row.fail(column, fmt::format("it has over {} bytes", longest_name));
  return std::string(row.text(column));
}

ListedNode openb_node(const Header& header, const Row& row) {
  ListedNode node{.name = name_in(row, header.find("sn")), .gpu_type = name_in(row, header.find("model"))};
  node.milli_cpus = row.count(header.find("cpu_milli"), ListedNode::most_cores * 1000);
  if (const Column memory = header.find("memory_mib")) node.memory = Bytes{row.count(memory, most_mebibytes) << 20};
  node.gpus = row.count(header.find("gpu"), ListedNode::most_gpus);
  if (same_but_for_case(node.gpu_type, "nan")) node.gpu_type.clear();
  return node;
}

ListedNode own_node(const Header& header, const Row& row) {
  ListedNode node{.name = name_in(row, header.find("name")),
                  .gpu_type = name_in(row, header.find("gpu_type")),
                  .sharing = name_in(row, header.find("sharing"))};
  node.milli_cpus = std::lround(1000 * row.number(header.find("cores"), 0.001, ListedNode::most_cores));
  if (const Column memory = header.find("memory"); !row.text(memory).empty()) node.memory = row.size(memory);
  node.gpus = row.count_or(0, header.find("gpus"), ListedNode::most_gpus);
  return node;
}

void add_nodes(const ListedNode& node, std::uint64_t count, std::vector<ListedNode>& nodes) {
  if (nodes.size() + count > NodeList::most_nodes) {
    throw InputError(fmt::format("a cluster has at most {} nodes", NodeList::most_nodes));
  }
  for (std::uint64_t index = 0; index < count; ++index) {
    nodes.push_back(node);
    if (count > 1 && !node.name.empty()) nodes.back().name += fmt::format("-{}", index);
  }
}

void check_names(const std::vector<ListedNode>& nodes) {
  std::unordered_map<std::string_view, std::uint64_t> lines;
  for (const ListedNode& node : nodes) {
    const auto [first, is_new] = lines.emplace(node.name, node.line);
    if (is_new || node.name.empty()) continue;
    throw InputError(fmt::format("line {}: the node {} is also on line {}. Keep one", node.line, quoted_cell(node.name),
                                 first->second));
  }
}

}  // namespace

std::optional<NodeList> find_node_list(TableReader& table) {
  std::optional<Header> header = table.find_header(is_openb);
  const bool is_of_openb = header.has_value();
  if (!is_of_openb) header = table.find_own_header(is_own);
  if (!header) return std::nullopt;

  NodeList list{.format = is_of_openb ? "openb node list" : "gpuvp node list"};
  if (!is_of_openb) list.notices = header->notices_of_others(own_titles);
  const Column count = header->find("count");
  while (table.next()) {
    const Row& row = table.row();
    if (header->is_repeated_by(row)) continue;
    try {
      header->check(row);
      ListedNode node = is_of_openb ? openb_node(*header, row) : own_node(*header, row);
      node.line = row.line;
      add_nodes(node, row.count_or(1, count, NodeList::most_nodes), list.nodes);
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", row.line, error.what()));
    }
  }
  if (list.nodes.empty()) throw InputError("it lists no node");
  check_names(list.nodes);
  return list;
}

NodeList read_node_list(const std::filesystem::path& path) {
  return with_unpacked_file(path, [](UnpackedFile& file) {
    TableReader table(file);
    if (std::optional<NodeList> list = find_node_list(table)) return *std::move(list);
    throw InputError(
        "it is not a node list. One has a header line such as name,cores,memory,gpus,gpu_type, or openb's "
        "sn,cpu_milli,memory_mib,gpu,model");
  });
}

}  // namespace gpuvp::platform
