#pragma once

#include <filesystem>

#include "platform/scenario/scenario.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform {

/// Reads the hardware: the scenario's `cpu`, `gpu`, `plugins`, `devices`, `nodes` and `network`.
void read_node(const Setting& root, const std::filesystem::path& folder, Scenario& scenario);

}  // namespace gpuvp::platform
