#pragma once

#include <filesystem>

namespace gpuvp::apps {

/// The process of one point of a sweep: runs the task in `folder`, and leaves its outcome there.
int run_sweep_point(const std::filesystem::path& folder);

}  // namespace gpuvp::apps
