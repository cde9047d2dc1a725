#pragma once

#include <span>
#include <string>
#include <vector>

namespace gpuvp::platform {

/// Replaces g++'s `@FILE` and nvcc's `--options-file FILE,...` by the words in those files.
/// Throws an InputError if one of nvcc's cannot be read, has over 16 MiB, or if they nest more than 8 deep.
std::vector<std::string> expand_option_files(std::span<const std::string> words);

}  // namespace gpuvp::platform
