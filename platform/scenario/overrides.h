#pragma once

#include <span>
#include <string_view>

#include "platform/scenario/yaml_tree.h"

namespace gpuvp::platform {

/// The KEY=VALUE of a --set, as the member of a map that a case would have for it.
YamlNode parse_override(std::string_view option);

/// Sets what the dotted key of each change names. A map is merged into a map, and null removes a key. Within a list, a
/// number picks one item, and any other key goes to all.
void apply_overrides(YamlNode& root, std::span<const YamlNode> changes);

}  // namespace gpuvp::platform
