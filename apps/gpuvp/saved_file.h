#pragma once

#include <filesystem>
#include <string_view>

namespace gpuvp::apps {

/// The file that an option names for the result of long work. It is checked first, and replaced only when that is done.
class SavedFile {
 public:
  /// Throws an InputError if it cannot be written, or holds something else than a `kind`, which has `mark` in it.
  SavedFile(std::string_view option, std::filesystem::path path, std::string_view kind, std::string_view mark);

  void write(std::string_view text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace gpuvp::apps
