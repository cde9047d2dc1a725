#include "platform/results/report.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "base/files.h"
#include "base/json_writer.h"
#include "platform/results/report_page.h"

namespace gpuvp::platform {
namespace {

constexpr std::string_view results_tag = R"(<script type="application/json" id="results">)";

/// JSON has "<" only in strings. Without any, no name can end the script element or open a comment in it.
std::string without_tags(std::string json) {
  if (json.find('<') == std::string::npos) return json;
  std::string safe;
  std::string_view rest = json;
  for (std::size_t tag = 0; (tag = rest.find('<')) != std::string_view::npos; rest.remove_prefix(tag + 1)) {
    safe.append(rest.substr(0, tag)).append("\\u003c");
  }
  safe += rest;
  return safe;
}

}  // namespace

Report::Report(const std::filesystem::path& subject) { add("title", subject.filename()); }

void Report::add(std::string_view name, std::string text) {
  parts_.push_back({json_string(name), without_tags(name.ends_with(".json") ? std::move(text) : json_string(text))});
}

std::optional<std::string> Report::write(const std::filesystem::path& folder) const {
  const std::size_t middle = report_page.find(results_tag) + results_tag.size();
  std::vector<std::string_view> pieces{report_page.substr(0, middle)};
  for (const auto& [name, json] : parts_)
    pieces.insert(pieces.end(), {pieces.size() == 1 ? "{" : ",", name, ":", json});
  pieces.insert(pieces.end(), {"}", report_page.substr(middle)});

  const std::filesystem::path path = folder / report_file;
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  for (const std::string_view piece : pieces) {
    if (file && write_all(file.get(), piece)) continue;
    const std::string cause = std::strerror(errno);
    std::error_code ignored;
    std::filesystem::resize_file(path, 0, ignored);
    return fmt::format("{} is empty, because it could not be written: {}", report_file, cause);
  }
  return std::nullopt;
}

}  // namespace gpuvp::platform
