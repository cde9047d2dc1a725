#pragma once

#include <filesystem>

#include "models/plugin/plugin.h"

namespace gpuvp::platform {

/// Loads a shared library, or builds a source file and loads that. It stays loaded for as long as the process lives.
/// Throws an InputError that names the file. None of its code has run if it is no plugin of this release.
models::Plugin load_plugin(const std::filesystem::path& file);

}  // namespace gpuvp::platform
