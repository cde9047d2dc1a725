#pragma once

#include <atomic>
#include <filesystem>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

/// Builds `source` for this host and a card of that `architecture`, with the same kernels as in a simulation.
/// Returns the files that went into it, without the system's and the Toolkit's. Throws an InputError if it fails.
std::vector<std::filesystem::path> build_natively(const std::filesystem::path& source,
                                                  const std::filesystem::path& program, int architecture,
                                                  const std::atomic<bool>* stop);

/// A file of gpuvp's own in lib/gpuvp. Throws an InputError if the build left it out for lack of the Toolkit.
std::filesystem::path support_file(std::string_view name);

}  // namespace gpuvp::platform
