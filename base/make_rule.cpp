#include "base/make_rule.h"

#include <string>
#include <utility>

namespace gpuvp {

std::vector<std::filesystem::path> prerequisites(std::string_view text) {
  std::vector<std::filesystem::path> files;
  std::string name;
  for (std::size_t at = text.find(": ") + 1; at < text.size(); ++at) {
    const std::string_view two = text.substr(at, 2);
    if (two == "\\ " || two == "\\#" || two == "$$") {
      name += text[++at];
    } else if (two != "\\\n" && text[at] != ' ' && text[at] != '\n') {
      name += text[at];
    } else if (!name.empty()) {
      files.emplace_back(std::exchange(name, {}));
    }
  }
  return files;
}

}  // namespace gpuvp
