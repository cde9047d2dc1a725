#pragma once

#include <cstdint>
#include <filesystem>

namespace gpuvp::platform {

enum class HostProduct : std::uint8_t { plugin, systemc_program };

/// Builds one C++ file for this machine, against SystemC and the installed headers. Caches and fails as
/// `build_program` does.
std::filesystem::path build_for_host(const std::filesystem::path& source, HostProduct product);

}  // namespace gpuvp::platform
