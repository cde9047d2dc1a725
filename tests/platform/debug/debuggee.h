#pragma once

#include <string>
#include <string_view>

#include "tests/support/paths.h"

namespace gpuvp::tests {

inline constexpr const char* debuggee = "tests/platform/debug/programs/debuggee.cpp";
inline constexpr const char* gpu_debuggee = "tests/platform/debug/programs/gpu_debuggee.cu";

/// "debuggee.cpp:12", for the line that ends in this comment.
std::string line_of(std::string_view comment);
int occurrences(std::string_view text, std::string_view part);

}  // namespace gpuvp::tests
