#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "platform/os/files/file_history.h"
#include "platform/os/files/open_file.h"

namespace gpuvp::platform {

struct FileAccess {
  std::filesystem::path working_folder;
  std::vector<std::filesystem::path> further_paths;
  FileHistory history;
  std::vector<std::filesystem::path> unlisted;  ///< gpuvp's own, which differ from run to run
};

/// The host's files as one process may reach them: those below its working folder, and those that the scenario names.
/// Paths given to it are absolute. Failures throw ErrnoError.
class FileSystem {
 public:
  enum class LastLink : bool { keep, follow };

  /// `notice` hears why a path was refused, in words that follow the tenant's name.
  FileSystem(const FileAccess& access, std::function<void(std::string_view)> notice);

  /// A file that is not the host's, such as /dev/urandom.
  void add_special(const std::filesystem::path& path, std::function<std::shared_ptr<OpenFile>()> open);

  const std::filesystem::path& current_folder() const { return current_folder_; }
  void change_folder(const std::filesystem::path& path);

  /// `flags` are the host's.
  std::shared_ptr<OpenFile> open(const std::filesystem::path& path, int flags, unsigned mode);
  struct stat status(const std::filesystem::path& path, LastLink last_link);

  // The path to give to the host.
  std::filesystem::path for_reading(const std::filesystem::path& path, LastLink last_link);
  std::filesystem::path for_changing(const std::filesystem::path& path, LastLink last_link);

 private:
  std::vector<Directory::Entry> list(const std::filesystem::path& folder) const;
  void check_folders_on_the_way(const std::filesystem::path& path) const;
  bool in_reach(const std::filesystem::path& resolved) const;
  std::filesystem::path resolve_in_reach(const std::filesystem::path& path, LastLink last_link);

  std::filesystem::path current_folder_;
  std::vector<std::filesystem::path> roots_;
  FileHistory history_;
  std::vector<std::filesystem::path> unlisted_;
  std::function<void(std::string_view)> notice_;
  std::map<std::filesystem::path, std::function<std::shared_ptr<OpenFile>()>> special_;
  std::set<std::filesystem::path> refusals_told_;
};

}  // namespace gpuvp::platform
