#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gpuvp {

/// The message for a word that is none of `choices`: `unknown policy "mpss". Did you mean "mps"?`
/// Where no choice is near, it lists them all.
std::string unknown_choice(std::string_view what, std::string_view word, std::span<const std::string_view> choices);

}  // namespace gpuvp
