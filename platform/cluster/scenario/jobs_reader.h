#pragma once

#include <filesystem>

#include "platform/cluster/logs/job_log.h"
#include "platform/scenario/setting.h"

namespace gpuvp::platform::cluster {

struct LogSource {
  std::filesystem::path path;
  LogOptions options;
};

/// Reads the scenario's `jobs`: how to schedule into `study`, which has its seed, and how to read the log.
LogSource read_jobs(const Setting& jobs, const std::filesystem::path& folder, Study& study);

}  // namespace gpuvp::platform::cluster
