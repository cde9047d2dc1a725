#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace gpuvp::platform {

/// Makes valid JSON, in place and piece by piece, of what releases of the PyTorch profiler really write: strings with
/// control characters or a Windows path's backslashes; quotes in the name of a Python function; `inf`, `nan` or `N/A`
/// for a number; a key with no value.
class JsonMender {
 public:
  /// Mends the next piece of the text, and returns how many bytes are done. Unless the piece `is_last`, a few are
  /// left, and the next piece must start with them.
  std::size_t mend(std::span<char> piece, bool is_last);

 private:
  // Each mends what `rest` starts with, and returns its length.
  std::size_t mend_in_string(std::span<char> rest);
  std::size_t mend_between_strings(std::span<char> rest);
  bool ends_string(std::string_view from_quote) const;

  enum class Place { between_strings, in_string, in_python_name, in_python_name_with_quotes };
  Place place_ = Place::between_strings;
};

}  // namespace gpuvp::platform
