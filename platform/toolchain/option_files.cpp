#include "platform/toolchain/option_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace gpuvp::platform {
namespace {

constexpr Bytes largest_option_file = 16_MiB;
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

void expand(std::span<const std::string> words, int depth, std::vector<std::string>& expanded) {
  const auto read = [&](const std::string& file) {
    if (depth == deepest_nesting) {
      throw InputError(fmt::format("{}: files of options nest more than {} deep. Does one name itself?", file, depth));
    }
    expand(words_in(read_file(file, largest_option_file)), depth + 1, expanded);
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string name = word.substr(0, word.find('='));
    std::error_code no_such_file;
    if (word.starts_with('@') && std::filesystem::is_regular_file(word.substr(1), no_such_file)) {
      read(word.substr(1));
    } else if ((name == "-optf" || name == "--options-file") && (name != word || i + 1 < words.size())) {
      const std::string list = name != word ? word.substr(name.size() + 1) : words[++i];
      for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
        end = std::min(list.find(',', start), list.size());
        read(list.substr(start, end - start));
      }
    } else {
      expanded.push_back(word);
    }
  }
}

}  // namespace

std::vector<std::string> expand_option_files(std::span<const std::string> words) {
  std::vector<std::string> expanded;
  expand(words, 0, expanded);
  return expanded;
}

}  // namespace gpuvp::platform
