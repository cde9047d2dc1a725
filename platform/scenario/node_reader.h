#pragma once

#include <filesystem>

#include "platform/scenario/scenario.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

/// Reads the hardware: the scenario's `cpu`, `gpu`, `plugins`, `devices`, `nodes`, `network` and `events`.
void read_nodes(const Setting& root, const std::filesystem::path& folder, Scenario& scenario);

std::size_t most_gpus_on_a_node(const Scenario& scenario);

}  // namespace gpuvp::platform
