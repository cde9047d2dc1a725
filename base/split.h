#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuvp {

/// What lies between one `separator` and the next, even if that is nothing. There is always at least one field.
std::vector<std::string> split_fields(std::string_view text, char separator);

/// The words between any of `separators`. None is empty.
std::vector<std::string> split_words(std::string_view text, std::string_view separators);

/// Takes from `text` what comes before `separator`, and the separator too. Without one, it takes all.
std::string_view take_until(std::string_view& text, char separator);

}  // namespace gpuvp
