#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace gpuvp::platform {

class TableReader;

struct ListedNode {
  static constexpr std::uint32_t most_cores = 65536;
  static constexpr std::uint32_t most_gpus = 1024;

  std::string name;  ///< unique, or empty
  std::uint32_t milli_cpus = 0;
  std::optional<Bytes> memory;
  std::uint32_t gpus = 0;
  std::string gpu_type;  ///< may be empty
  std::string sharing;   ///< likewise
  std::uint64_t line = 0;
};

struct NodeList {
  static constexpr std::size_t most_nodes = 100'000;

  std::string format;
  std::vector<ListedNode> nodes;  ///< at least one
  std::vector<std::string> notices;
};

/// Reads openb's node list, or ours. A bad row is an InputError, since leaving it out would renumber the others.
NodeList read_node_list(const std::filesystem::path& path);
/// None if the table is something else. The caller adds the file's name to an InputError.
std::optional<NodeList> find_node_list(TableReader& table);

}  // namespace gpuvp::platform
