#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/units.h"

namespace gpuvp::platform {

/// Where a value is in each row of a table. One that the table lacks is false, and its cells are empty.
struct Column {
  std::size_t index = std::string::npos;
  std::string_view title;  ///< for messages

  explicit operator bool() const { return index != std::string::npos; }
};

/// A row of a table. What cannot be read is an InputError that names the column; the caller adds the line.
struct Row {
  std::vector<std::string_view> cells;  ///< without quotes and outer spaces
  std::uint64_t line = 0;
  char decimal_mark = '.';

  std::string_view text(const Column& column) const { return column.index < cells.size() ? cells[column.index] : ""; }
  /// Whether a cell has a point that can only be a decimal mark.
  bool has_decimal_point() const;
  double number(const Column& column, double least, double most) const;
  std::uint64_t count(const Column& column, std::uint64_t most) const;
  std::uint64_t count_or(std::uint64_t if_empty, const Column& column, std::uint64_t most) const {
    return text(column).empty() ? if_empty : count(column, most);
  }
  /// Such as "90 min" or "2.5GiB": the number, and what follows it.
  std::pair<double, std::string_view> quantity(const Column& column) const;
  Bytes size(const Column& column) const;

  [[noreturn]] void fail(const Column& column, std::string_view cause) const;
  /// Returns `parse(text(column))`.
  template <class Parse>
  auto read(const Column& column, Parse parse) const {
    try {
      return parse(text(column));
    } catch (const InputError& error) {
      fail(column, error.what());
    }
  }
};

/// The titles of a table's columns. Their case, spaces, hyphens and underscores do not matter.
class Header {
 public:
  explicit Header(std::span<const std::string_view> titles);

  std::size_t width() const { return titles_.size(); }
  /// `title` must outlive the column. Throws an InputError if there are two.
  Column find(std::string_view title) const;
  /// The first of `titles` that the table has, at the first place where it has it.
  Column find_first(std::initializer_list<std::string_view> titles) const;
  bool has(std::string_view title) const;
  /// A notice for each column that is none of `known`.
  std::vector<std::string> notices_of_others(std::span<const std::string_view> known) const;

  /// Whether `row` is this header again, as in files that were joined.
  bool is_repeated_by(const Row& row) const;
  /// Throws an InputError if `row` lacks a cell, has one too many, or is a spreadsheet's sum of the others.
  void check(const Row& row) const;

 private:
  std::vector<std::string> titles_;
  std::vector<std::string> keys_;
  std::size_t titled_width_ = 0;  ///< up to the last column that has a title
};

/// Whether it is a number and nothing else.
bool is_number(std::string_view text);
bool same_but_for_case(std::string_view a, std::string_view b);
/// In quotes, and fit for a message.
std::string quoted_cell(std::string_view text);

}  // namespace gpuvp::platform
