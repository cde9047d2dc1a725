#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "models/gpu/description.h"

namespace gpuvp::platform {

/// The names of the files in platform/scenario/gpus, which are part of the program.
std::vector<std::string_view> builtin_gpu_names();

// These throw an InputError: for an unknown name with the nearest one, and for a file with the place in it.
models::GpuDescription builtin_gpu(std::string_view name);
models::GpuDescription read_gpu_description(const std::filesystem::path& path);

}  // namespace gpuvp::platform
