#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace gpuvp::platform {

/// A YAML value that knows where it was written. Aliases are expanded, and `<<` keys are merged.
struct YamlNode {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;                ///< of a scalar
  std::vector<YamlNode> children;  ///< in the order written
  std::string place;               ///< "lab.yaml:4:12", or "--set gpu.sharing"
  bool is_from_command_line = false;
  bool is_made_by_override = false;  ///< its key is not in the file

  // Of a member of a map.
  std::string key;
  std::string key_place;

  const YamlNode* find(std::string_view name) const;
  Bytes size_in_memory() const;
};

/// With its aliases expanded. It is also the most that overrides may add.
inline constexpr Bytes largest_tree = 32_MiB;

// These throw an InputError that starts with the place: for bad syntax, a key that comes twice, or a limit.

YamlNode read_yaml(const std::filesystem::path& path);
YamlNode parse_yaml(const std::string& text, std::string_view file_name);
/// Every node has `place` as its own.
YamlNode parse_yaml_option(const std::string& text, std::string_view place);

}  // namespace gpuvp::platform
