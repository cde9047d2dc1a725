#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"

namespace gpuvp::platform {

struct FileUse {
  enum class Kind : char { read = 'r', listed = 'l', written = 'w' };

  Kind kind;
  std::filesystem::path path;
};

/// The files that a run's programs open or look for, by which a sweep knows what a point depends on. The list is in a
/// file of no name, since the simulation has a process of its own.
class FileUses {
 public:
  FileUses();

  void note(FileUse::Kind kind, const std::filesystem::path& path);
  /// In the order in which each first came.
  std::vector<FileUse> all() const;

 private:
  FileDescriptor list_;
  std::set<std::string> noted_;
};

}  // namespace gpuvp::platform
