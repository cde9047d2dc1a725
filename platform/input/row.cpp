#include "platform/input/row.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/choices.h"
#include "base/lower_case.h"
#include "base/shown_text.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t most_notices = 10;

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

/// Whether the mark at `position` could as well separate thousands, as in 1.234 or 64,000.
bool may_group_digits(std::string_view text, std::size_t position) {
  return position >= 1 && position <= 3 && text.size() == position + 4 && text.front() != '0' &&
         text.find_first_not_of("0123456789.,") == std::string_view::npos;
}

/// With no `decimal_mark`, neither a point nor a comma is trusted to be one.
double parse_number(std::string_view text, std::optional<char> decimal_mark) {
  if (text.empty()) throw InputError("it is empty, and needs a number");
  const std::size_t mark = std::min(text.find('.'), text.find(','));
  if (mark != std::string_view::npos && text[mark] != decimal_mark && may_group_digits(text, mark)) {
    throw InputError(fmt::format("{} could be a fraction or thousands. Save the file with no thousands separators",
                                 quoted_cell(text)));
  }
  std::string with_point;
  if (mark != std::string_view::npos && text[mark] == ',') (with_point = text)[mark] = '.';
  if (const auto number = number_in(with_point.empty() ? text : with_point)) return *number;
  throw InputError(fmt::format("{} is not a number. Write one like 1234.5", quoted_cell(text)));
}

std::string key_of(std::string_view title) {
  std::string key = lower_case(std::string(title));
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return key;
}

}  // namespace

bool Row::has_decimal_point() const {
  return std::ranges::any_of(cells, [](std::string_view cell) {
    const std::size_t point = cell.find('.');
    return point != std::string_view::npos && is_number(cell) && !may_group_digits(cell, point);
  });
}

double Row::number(const Column& column, double least, double most) const {
  const double value = read(column, [&](std::string_view cell) { return parse_number(cell, decimal_mark); });
  if (value >= least && value <= most) return value;
  fail(column, fmt::format("expected a number from {} to {}, and found {}", least, most, quoted_cell(text(column))));
}

std::uint64_t Row::count(const Column& column, std::uint64_t most) const {
  const double value = read(column, [](std::string_view cell) { return parse_number(cell, std::nullopt); });
  if (value >= 0 && value <= static_cast<double>(most) && value == std::floor(value)) return std::llrint(value);
  fail(column, fmt::format("expected a whole number from 0 to {}, and found {}", most, quoted_cell(text(column))));
}

std::pair<double, std::string_view> Row::quantity(const Column& column) const {
  return read(column, [&](std::string_view cell) {
    const std::size_t last_digit = cell.find_last_of("0123456789");
    const std::size_t end = last_digit == std::string_view::npos ? cell.size() : last_digit + 1;
    const double number = parse_number(cell.substr(0, end), decimal_mark);
    if (number < 0) throw InputError(fmt::format("{} is negative", quoted_cell(cell)));
    return std::pair(number, cell.substr(end));
  });
}

Bytes Row::size(const Column& column) const {
  const std::pair<double, std::string_view> amount = quantity(column);
  return read(column,
              [&](std::string_view /*cell*/) { return parse_bytes(fmt::format("{}{}", amount.first, amount.second)); });
}

void Row::fail(const Column& column, std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", column.title, cause));
}

Header::Header(std::span<const std::string_view> titles) : titles_(titles.begin(), titles.end()) {
  for (const std::string_view title : titles) {
    keys_.push_back(key_of(title));
    if (!title.empty()) titled_width_ = keys_.size();
  }
}

Column Header::find(std::string_view title) const {
  if (std::ranges::count(keys_, key_of(title)) > 1) {
    throw InputError(fmt::format("it has two columns \"{}\". Keep one", title));
  }
  return find_first({title});
}

Column Header::find_first(std::initializer_list<std::string_view> titles) const {
  for (const std::string_view title : titles) {
    const auto found = std::ranges::find(keys_, key_of(title));
    if (found != keys_.end()) return {static_cast<std::size_t>(found - keys_.begin()), title};
  }
  return {.title = *titles.begin()};
}

bool Header::has(std::string_view title) const { return std::ranges::count(keys_, key_of(title)) > 0; }

std::vector<std::string> Header::notices_of_others(std::span<const std::string_view> known) const {
  const Header expected(known);
  std::vector<std::string> notices;
  for (const std::string& title : titles_) {
    if (title.empty() || expected.has(title) || notices.size() == most_notices) continue;
    notices.push_back("ignoring the " + unknown_choice("column", title, known));
  }
  return notices;
}

bool Header::is_repeated_by(const Row& row) const { return std::ranges::equal(titles_, row.cells); }

void Header::check(const Row& row) const {
  const auto is_empty = [](std::string_view cell) { return cell.empty(); };
  if (row.cells.size() < titled_width_ ||
      !std::ranges::all_of(std::span(row.cells).subspan(std::min(width(), row.cells.size())), is_empty)) {
    throw InputError(fmt::format("it has {} cell{}, and the table has {} columns", row.cells.size(),
                                 row.cells.size() == 1 ? "" : "s", titled_width_));
  }
  if (row.cells.front() == "Total" || row.cells.front() == "TOTAL")
    throw InputError("it is a row of totals. Remove it");
}

bool is_number(std::string_view text) { return number_in(text).has_value(); }

bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string quoted_cell(std::string_view text) { return '"' + shown(text) + '"'; }

}  // namespace gpuvp::platform
