#pragma once

#include <string>
#include <string_view>

#include "base/shown_text.h"
#include "platform/input/unpacked_file.h"

/// `gpuvp inspect`, for each kind of file.
namespace gpuvp::apps {

inline constexpr int inspect_format_version = 1;

void inspect_trace(platform::UnpackedFile& file, bool as_json);
/// A job log or a node list. `fields` is as sacct's --format, or empty.
void inspect_table(platform::UnpackedFile& file, const std::string& fields, bool as_json);
void inspect_recording(const std::string& file, bool as_json);

/// One line of the table.
std::string labelled(std::string_view label, std::string_view text);

}  // namespace gpuvp::apps
