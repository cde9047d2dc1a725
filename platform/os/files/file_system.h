#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/os/files/file_history.h"
#include "platform/os/files/open_file.h"

namespace gpuvp::platform {

struct FileAccess {
  std::filesystem::path working_folder;
  std::vector<std::filesystem::path> further_paths;
  FileHistory history;
};

/// The host's files as one process may reach them: those below its working folder, and those that the scenario names.
/// Paths given to it are absolute. Failures throw ErrnoError.
class FileSystem {
 public:
  enum class LastLink : bool { keep, follow };

  /// `on_refusal` hears of each path that is out of reach.
  FileSystem(const FileAccess& access, std::function<void(const std::filesystem::path&)> on_refusal);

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
  bool in_reach(const std::filesystem::path& resolved) const;
  std::filesystem::path resolve_in_reach(const std::filesystem::path& path, LastLink last_link);

  std::filesystem::path current_folder_;
  std::vector<std::filesystem::path> roots_;
  FileHistory history_;
  std::function<void(const std::filesystem::path&)> on_refusal_;
  std::map<std::filesystem::path, std::function<std::shared_ptr<OpenFile>()>> special_;
};

}  // namespace gpuvp::platform
