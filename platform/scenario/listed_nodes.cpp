#include "platform/scenario/listed_nodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lower_case.h"
#include "base/split.h"
#include "platform/scenario/gpu_description.h"

namespace gpuvp::platform {

bool names_a_node_list(const Setting& nodes, const std::filesystem::path& folder) {
  if (nodes.node().kind != YamlNode::Kind::scalar) return false;
  const std::string& text = nodes.text();
  if (text.find_first_not_of("0123456789+-.") == std::string::npos) return false;
  std::error_code ignored;
  return text.find_first_of("./") != std::string::npos || std::filesystem::exists(folder / text, ignored);
}

NodeList read_listed_nodes(const Setting& nodes, const std::filesystem::path& folder,
                           std::vector<std::string>& notices) {
  const std::filesystem::path path = nodes.file(folder);
  NodeList list = nodes.with_place([&] { return read_node_list(path); });
  for (const std::string& notice : list.notices) notices.push_back(path.filename().string() + ": " + notice);
  return list;
}

models::SharingOptions listed_sharing(const Setting& nodes, const ListedNode& node, models::SharingOptions usual,
                                      const UsersModels& given) {
  if (node.sharing.empty()) return usual;
  const YamlNode cell{.kind = YamlNode::Kind::scalar,
                      .text = node.sharing,
                      .place = fmt::format("{}: line {}: sharing", nodes.text(), node.line)};
  const models::SharingOptions named = nodes.with_place([&] { return given.sharing(Setting(cell)); });
  usual.policy = named.policy;
  usual.own_policy = named.own_policy;
  return usual;
}

namespace {

/// "a100-40gb" for the a100 of "a100_40" or "a100-sxm4-40gb". Else `card`.
std::string_view with_memory_in(std::string_view type, std::string_view card) {
  const std::vector<std::string> words = split_words(type, " -_gb");
  for (const std::string_view name : builtin_gpu_names()) {
    if (std::ranges::any_of(words, [&](const std::string& word) { return name == fmt::format("{}-{}gb", card, word); }))
      return name;
  }
  return card;
}

}  // namespace

std::optional<models::GpuDescription> builtin_gpu_in(const std::string& type) {
  const std::string padded = ' ' + lower_case(type) + ' ';
  for (const std::string_view name : builtin_gpu_names()) {
    const std::size_t start = padded.find(name);
    if (start == std::string::npos) continue;
    // An L40 is no L4, and a GH200 no H200.
    const unsigned char before = padded[start - 1];
    const unsigned char after = padded[start + name.size()];
    if (std::isalnum(before) == 0 && std::isdigit(after) == 0) return builtin_gpu(with_memory_in(padded, name));
  }
  return std::nullopt;
}

}  // namespace gpuvp::platform
