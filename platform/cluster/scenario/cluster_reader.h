#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platform/cluster/study.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform::cluster {

/// Reads the scenario's `cpu`, `gpu`, `plugins`, `nodes` and `events`. A node whose cores are not given has none.
void read_cluster(const Setting& root, const std::filesystem::path& folder, Study& study,
                  std::vector<std::string>& notices);

LogTime read_log_time(const Setting& setting);

}  // namespace gpuvp::platform::cluster
