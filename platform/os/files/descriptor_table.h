#pragma once

#include <memory>
#include <vector>

#include "platform/os/errno_error.h"
#include "platform/os/files/open_file.h"

namespace gpuvp::platform {

/// A process's open files by number. Failures throw ErrnoError.
class DescriptorTable {
 public:
  static constexpr int limit = 1024;

  const std::shared_ptr<OpenFile>& at(int number) const {
    if (number < 0 || number >= limit || !files_[number]) throw ErrnoError(EBADF);
    return files_[number];
  }

  /// Returns the first free number from `lowest` on.
  int add(std::shared_ptr<OpenFile> file, int lowest = 0) {
    if (lowest < 0) throw ErrnoError(EINVAL);
    while (lowest < limit && files_[lowest]) ++lowest;
    if (lowest >= limit) throw ErrnoError(EMFILE);
    files_[lowest] = std::move(file);
    return lowest;
  }

  /// Null closes it.
  void replace(int number, std::shared_ptr<OpenFile> file) {
    if (number < 0 || number >= limit) throw ErrnoError(EBADF);
    files_[number] = std::move(file);
  }

  void close_all() { files_.assign(limit, nullptr); }

 private:
  std::vector<std::shared_ptr<OpenFile>> files_{limit};
};

}  // namespace gpuvp::platform
