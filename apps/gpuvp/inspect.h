#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// `gpuvp inspect`, for each kind of file.
namespace gpuvp::apps {

inline constexpr int inspect_format_version = 1;

void inspect_trace(const std::string& file, bool as_json);
void inspect_recording(const std::string& file, bool as_json);

/// A name from the file, fit for one line of a terminal.
std::string shown(std::string_view name);
/// "1 copy", "2 copies"
std::string counted(std::uint64_t count, std::string_view one, std::string_view many);
/// One line of the table.
std::string labelled(std::string_view label, std::string_view text);

}  // namespace gpuvp::apps
