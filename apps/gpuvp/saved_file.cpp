#include "apps/gpuvp/saved_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace gpuvp::apps {

SavedFile::SavedFile(std::string_view option, std::filesystem::path path, std::string_view kind, std::string_view mark)
    : path_(std::move(path)) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{} {}: {}", option, path_.string(), cause));
  };
  if (!path_.has_filename()) refuse("expected the name of a file");
  if (::access((path_.parent_path() / ".").c_str(), W_OK) != 0)
    refuse(fmt::format("cannot write in its folder: {}", std::strerror(errno)));
  if (!exists(path_)) return;
  constexpr Bytes largest = 64_MiB;
  const auto is_ours = [&](const std::string& text) { return text.empty() || text.find(mark) != std::string::npos; };
  if (!is_regular_file(path_) || Bytes{file_size(path_)} > largest || !is_ours(read_file(path_, largest)))
    refuse(fmt::format("it exists, and is no {}. Choose another name", kind));
}

void SavedFile::write(std::string_view text) const { replace_file(path_, text); }

}  // namespace gpuvp::apps
