#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "base/units.h"
#include "platform/input/row.h"
#include "platform/input/unpacked_file.h"

namespace gpuvp::platform {

/// Streams the rows of a text table, as programs, people and spreadsheets write them: with commas, semicolons, tabs or
/// bars, with quotes, any line ends, and a title on top. Errors are InputErrors; the caller adds the file's name.
class TableReader {
 public:
  static constexpr Bytes largest_file = 2_GiB;  ///< once unpacked
  static constexpr Bytes longest_row = 256_KiB;
  /// As a separator, it stands for any run of spaces and tabs.
  static constexpr char blanks = ' ';

  explicit TableReader(UnpackedFile& file);

  /// Tries each of `separators` on the first `most_rows` rows, until one `fits`. That is then the current row.
  /// Searching and rewinding are for the top of the file, before `next` has gone far.
  bool search(std::string_view separators, std::size_t most_rows, const std::function<bool(const Row&)>& fits);
  std::optional<Header> find_header(const std::function<bool(const Header&)>& fits);
  /// The same, for a format of ours. Refuses a file that says it is of a later version.
  std::optional<Header> find_own_header(const std::function<bool(const Header&)>& fits);
  void rewind();
  /// As much of the top of the file as is at hand: all of it, or over a mebibyte.
  std::string_view top() const { return buffer_; }

  /// Goes to the next row that is not empty. Its cells last until the next call.
  bool next();
  const Row& row() const { return row_; }
  char separator() const { return separator_; }

 private:
  void refill();
  void split_row();
  std::optional<std::string_view> quoted_cell_here();
  std::string_view plain_cell_here();
  std::size_t past_padding(std::size_t position) const;
  bool is_padding(char letter) const;
  bool ends_cell(char letter) const;

  UnpackedFile& file_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::uint64_t line_ = 1;
  Bytes read_;
  bool is_all_read_ = false;
  char separator_ = ',';
  char mark_with_semicolons_ = ',';
  Row row_;
  std::deque<std::string> unquoted_;  ///< the row's cells that differ from their text in the buffer
};

}  // namespace gpuvp::platform
