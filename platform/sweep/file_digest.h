#pragma once

#include <filesystem>
#include <string>

namespace gpuvp::platform::sweep {

/// Stands for what a file holds, whatever its date. For anything but a readable file it says what is there.
std::string content_digest(const std::filesystem::path& file);
/// Stands for the names in a folder.
std::string listing_digest(const std::filesystem::path& folder);

}  // namespace gpuvp::platform::sweep
