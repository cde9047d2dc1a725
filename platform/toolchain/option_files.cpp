#include "platform/toolchain/option_files.h"

#include <fmt/core.h>

#include <cctype>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/split.h"

namespace gpuvp::platform {
namespace {

// Files that name each other many times would multiply, so these are for all of them together.
constexpr Bytes largest_text = 16_MiB;
constexpr int most_files = 10'000;
constexpr int deepest_nesting = 8;

/// Space divides words, except within quotes or after a backslash.
std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false, is_escaped = false;
  char quote = 0;  // that is open
  for (const char letter : text) {
    if (!is_escaped && quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (std::exchange(is_escaped, false)) {
      words.back() += letter;
    } else if (letter == '\\') {
      is_escaped = true;
    } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote != 0 ? '\0' : letter;
    } else {
      words.back() += letter;
    }
  }
  return words;
}

struct Expansion {
  std::vector<std::string> words;
  Bytes text;
  int files = 0;
};

void expand(std::span<const std::string> words, int depth, Expansion& expanded) {
  const auto read = [&](const std::string& file) {
    if (depth == deepest_nesting) {
      throw InputError(fmt::format("{}: files of options nest more than {} deep. Does one name itself?", file, depth));
    }
    const std::string text = read_file(file, largest_text);
    if ((expanded.text += Bytes{text.size()}) > largest_text || ++expanded.files > most_files) {
      throw InputError(fmt::format("{}: the files of options are over the limit of {} or {} files in all", file,
                                   to_text(largest_text), most_files));
    }
    expand(words_in(text), depth + 1, expanded);
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string name = word.substr(0, word.find('='));
    std::error_code no_such_file;
    if (word.starts_with('@') && std::filesystem::is_regular_file(word.substr(1), no_such_file)) {
      read(word.substr(1));
    } else if ((name == "-optf" || name == "--options-file") && (name != word || i + 1 < words.size())) {
      const std::string list = name != word ? word.substr(name.size() + 1) : words[++i];
      for (const std::string& file : split_words(list, ",")) read(file);
    } else {
      expanded.words.push_back(word);
    }
  }
}

}  // namespace

std::vector<std::string> expand_option_files(std::span<const std::string> words) {
  Expansion expanded;
  expand(words, 0, expanded);
  return std::move(expanded.words);
}

}  // namespace gpuvp::platform
