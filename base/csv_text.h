#pragma once

#include <string>
#include <string_view>

namespace gpuvp {

/// A CSV field that stays text in a spreadsheet: quoted as RFC 4180 says, and behind an apostrophe if it would be taken
/// for a formula. A plain number, such as -1, is left as it is.
std::string csv_text(std::string_view text);

}  // namespace gpuvp
