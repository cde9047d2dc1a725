#pragma once

#include <filesystem>

#include "platform/scenario/plugin_reader.h"

namespace gpuvp::platform {

/// Reads the hardware: the scenario's `cpu`, `gpu`, `plugins`, `devices`, `nodes`, `network` and `events`.
void read_nodes(const Setting& root, const std::filesystem::path& folder, Scenario& scenario);

/// The model, the policy and the watchdog of a group of GPUs. The caller checks its keys.
GpuSpec read_gpu_kind(const Setting& group, const std::filesystem::path& folder, const UsersModels& given,
                      std::vector<std::string>& notices);

std::size_t most_gpus_on_a_node(const Scenario& scenario);

}  // namespace gpuvp::platform
