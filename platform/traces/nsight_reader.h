#pragma once

#include <cstdint>
#include <filesystem>

#include "platform/traces/profiler_log.h"

namespace gpuvp::platform {

/// Reads the SQLite export of an Nsight Systems report. Of several processes it counts the work of all, and keeps
/// that of `rank`, which is below TraceContents::ranks. Throws an InputError if there is no GPU work.
ProfilerLog read_nsight_log(const std::filesystem::path& path, std::uint32_t rank);

}  // namespace gpuvp::platform
