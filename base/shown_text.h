#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuvp {

/// A name from a user's file, fit for one line of a terminal.
std::string shown(std::string_view name);

/// "1 copy", "2 copies"
std::string counted(std::uint64_t count, std::string_view one, std::string_view many);

}  // namespace gpuvp
