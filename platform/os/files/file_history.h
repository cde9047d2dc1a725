#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "platform/os/files/file_uses.h"

namespace gpuvp::platform {

/// Lets a tenant's run alone start from the files that the shared run started from, and change none of them.
/// Its state is on disk, since each run has a process of its own. Paths are absolute, with no links in them.
class FileHistory {
 public:
  /// Uses the real files, and keeps nothing.
  FileHistory() = default;
  /// The same, but `uses` learns which files they were.
  explicit FileHistory(std::shared_ptr<FileUses> uses) : uses_(std::move(uses)) {}
  /// From now on it keeps in `originals` what each file was before its first change.
  void keep_in(std::filesystem::path originals) { originals_ = std::move(originals); }
  /// Sees the files as `originals` has them, and makes its changes in `scratch`.
  static FileHistory rewound(std::filesystem::path originals, std::filesystem::path scratch);

  /// Where the file is for this run. Nothing is there if it does not exist.
  std::filesystem::path for_reading(const std::filesystem::path& path) const;
  /// The same, for a file that is about to be created, written, renamed or removed.
  std::filesystem::path for_changing(const std::filesystem::path& path) const;

  /// The names that the folder may hold for this run, in order. `for_reading` tells which of them exist.
  std::set<std::string> names_in(const std::filesystem::path& folder) const;

  void note(FileUse::Kind use, const std::filesystem::path& path) const {
    if (uses_) uses_->note(use, path);
  }

 private:
  std::shared_ptr<FileUses> uses_;
  std::filesystem::path originals_;
  std::filesystem::path scratch_;
};

}  // namespace gpuvp::platform
