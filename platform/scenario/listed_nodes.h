#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platform/input/node_list.h"
#include "platform/scenario/plugin_reader.h"

/// A scenario's `nodes`, where it names a node list file.
namespace gpuvp::platform {

bool names_a_node_list(const Setting& nodes, const std::filesystem::path& folder);

NodeList read_listed_nodes(const Setting& nodes, const std::filesystem::path& folder,
                           std::vector<std::string>& notices);

/// `usual`, with the policy that the list `nodes` gives the node, if any.
models::SharingOptions listed_sharing(const Setting& nodes, const ListedNode& node, models::SharingOptions usual,
                                      const UsersModels& given);

/// The built-in description that a GPU type is named for, as v100 is by "V100M16" and a100 by "nvidia_a100_80gb".
std::optional<models::GpuDescription> builtin_gpu_in(const std::string& type);

}  // namespace gpuvp::platform
