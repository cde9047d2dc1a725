#pragma once

#include <string>
#include <string_view>

namespace gpuvp {

/// `bytes`, with U+FFFD for each byte that is no part of a UTF-8 character.
std::string valid_utf8(std::string_view bytes);

}  // namespace gpuvp
