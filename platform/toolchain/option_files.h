#pragma once

#include <span>
#include <string>
#include <vector>

namespace gpuvp::platform {

/// Replaces g++'s `@FILE` and nvcc's `--options-file FILE,...` by the words in those files.
/// Throws an InputError if one of nvcc's cannot be read, or if they are too large, too many or nested too deep.
std::vector<std::string> expand_option_files(std::span<const std::string> words);

}  // namespace gpuvp::platform
