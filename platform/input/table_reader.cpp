#include "platform/input/table_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lower_case.h"

namespace gpuvp::platform {
namespace {

constexpr Bytes buffer_size = 2_MiB;
constexpr std::size_t most_rows_to_a_header = 30;
constexpr std::size_t most_rows_to_a_point = 1000;

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

void refuse_other_files(const UnpackedFile& file) {
  const std::string_view head = file.head();
  if (head.empty()) throw InputError("it is empty");
  if (head.starts_with("PK\x03\x04") || head.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError("it is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive");
  }
  file.refuse_archives();
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    throw InputError(fmt::format("it is UTF-16 text. Save it as UTF-8, or convert it:\n  iconv -f UTF-16 -t UTF-8 {}",
                                 file.path().string()));
  }
}

void check_version(const Row& row) {
  std::string text;
  for (const std::string_view cell : row.cells) text += lower_case(std::string(cell));
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == ':'; });
  constexpr std::string_view start = "#version";
  if (!text.starts_with(start) || text.substr(start.size()) == "1") return;
  throw InputError(fmt::format("line {}: this gpuvp reads version 1, and the file says {}. Use a newer gpuvp", row.line,
                               quoted_cell(text.substr(start.size()))));
}

}  // namespace

TableReader::TableReader(UnpackedFile& file) : file_(file) {
  refuse_other_files(file);
  refill();
  // Spreadsheets write semicolons where the comma is the decimal mark.
  if (search(";", most_rows_to_a_point, &Row::has_decimal_point)) mark_with_semicolons_ = '.';
}

bool TableReader::search(std::string_view separators, std::size_t most_rows,
                         const std::function<bool(const Row&)>& fits) {
  for (const char separator : separators) {
    separator_ = separator;
    row_.decimal_mark = separator == ';' ? mark_with_semicolons_ : '.';
    rewind();
    for (std::size_t rows = 0; rows < most_rows && position_ < std::min(buffer_.size(), longest_row.count); ++rows) {
      split_row();
      if (fits(row_)) return true;
    }
  }
  return false;
}

std::optional<Header> TableReader::find_header(const std::function<bool(const Header&)>& fits) {
  if (!search(",;\t|", most_rows_to_a_header, [&](const Row& row) { return fits(Header(row.cells)); })) return {};
  return Header(row_.cells);
}

std::optional<Header> TableReader::find_own_header(const std::function<bool(const Header&)>& fits) {
  // A later version may have other columns, so this cannot wait for the header.
  search(",", 1, [](const Row& row) {
    check_version(row);
    return false;
  });
  return find_header(fits);
}

void TableReader::rewind() {
  position_ = 0;
  line_ = 1;
}

bool TableReader::next() {
  do {
    // With a whole row and its line end always at hand, nothing below need think of refilling.
    if (!is_all_read_ && buffer_.size() - position_ < longest_row.count + 2) refill();
    if (position_ == buffer_.size()) return false;
    split_row();
  } while (std::ranges::all_of(row_.cells, &std::string_view::empty));
  return true;
}

void TableReader::refill() {
  const std::size_t kept = buffer_.size() - position_;
  buffer_.erase(0, position_);
  position_ = 0;
  buffer_.resize(buffer_size.count);
  const std::size_t count = file_.read(std::span(buffer_).subspan(kept));
  is_all_read_ = kept + count < buffer_.size();
  buffer_.resize(kept + count);
  read_ += Bytes{count};
  if (read_ > largest_file) {
    throw InputError(fmt::format("its text is larger than the limit of {}. Split it", to_text(largest_file)));
  }
}

void TableReader::split_row() {
  const std::size_t start = position_;
  row_.line = line_;
  row_.cells.clear();
  unquoted_.clear();
  while (true) {
    position_ = past_padding(position_);
    const std::optional<std::string_view> quoted = buffer_[position_] == '"' ? quoted_cell_here() : std::nullopt;
    row_.cells.push_back(quoted ? *quoted : plain_cell_here());
    if (position_ - start > longest_row.count) {
      throw InputError(fmt::format("line {} is longer than the limit of {}", row_.line, to_text(longest_row)));
    }
    if (position_ == buffer_.size()) return;
    const char end = buffer_[position_++];
    if (!ends_line(end)) continue;
    if (end == '\r' && buffer_[position_] == '\n') ++position_;
    ++line_;
    return;
  }
}

/// None if the quote is not closed at the end of a cell: it is then a letter like any other, and costs no other row.
std::optional<std::string_view> TableReader::quoted_cell_here() {
  const std::string_view rest = std::string_view(buffer_).substr(position_ + 1, longest_row.count);
  std::size_t close = rest.find('"');
  while (close != std::string_view::npos && rest.substr(close).starts_with("\"\"")) close = rest.find('"', close + 2);
  if (close == std::string_view::npos) return std::nullopt;
  const std::size_t end = separator_ == blanks ? position_ + close + 2 : past_padding(position_ + close + 2);
  if (end < buffer_.size() && !ends_cell(buffer_[end])) return std::nullopt;

  std::string_view text = rest.substr(0, close);
  const std::uint64_t line_ends = std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  // sacct quotes nothing, and the names of two jobs may each have a quote.
  if (line_ends > 0 && (separator_ == '|' || separator_ == blanks)) return std::nullopt;
  line_ += line_ends;
  position_ = end;
  if (text.find('"') != std::string_view::npos) {
    std::string& single = unquoted_.emplace_back();
    for (std::size_t index = 0; index < text.size(); index += text[index] == '"' ? 2 : 1) single += text[index];
    text = single;
  }
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::string_view TableReader::plain_cell_here() {
  const std::string_view rest = std::string_view(buffer_).substr(position_);
  std::string_view text(rest.begin(), std::ranges::find_if(rest, [&](char letter) { return ends_cell(letter); }));
  position_ += text.size();
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

std::size_t TableReader::past_padding(std::size_t position) const {
  while (position < buffer_.size() && is_padding(buffer_[position])) ++position;
  return position;
}

bool TableReader::is_padding(char letter) const {
  return letter == ' ' || letter == '\0' || (letter == '\t' && separator_ != '\t');
}

bool TableReader::ends_cell(char letter) const {
  return letter == separator_ || ends_line(letter) || (letter == '\t' && separator_ == blanks);
}

}  // namespace gpuvp::platform
