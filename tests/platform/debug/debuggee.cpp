#include "tests/platform/debug/debuggee.h"

#include <algorithm>

#include "base/files.h"

namespace gpuvp::tests {

std::string line_of(std::string_view comment) {
  const std::string source = read_file(source_path(debuggee), 1_MiB);
  const std::string before = source.substr(0, source.find("// " + std::string(comment) + "\n"));
  return "debuggee.cpp:" + std::to_string(std::ranges::count(before, '\n') + 1);
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) ++count;
  return count;
}

}  // namespace gpuvp::tests
