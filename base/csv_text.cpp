#include "base/csv_text.h"

#include <charconv>
#include <cmath>

#include "base/utf8.h"

namespace gpuvp {
namespace {

bool is_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && std::isfinite(number);  // "-inf" is a formula
}

bool is_formula(std::string_view text) {
  // Spreadsheets skip leading white space before they decide.
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos &&
         !is_number(text);
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string field = (is_formula(text) ? "'" : "") + valid_utf8(text);
  // Where the comma is the decimal mark, spreadsheets also split at semicolons and tabs.
  if (field.find_first_of(",;\"\t\r\n") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace gpuvp
