#pragma once

#include <filesystem>

#include "base/files.h"

namespace gpuvp {

/// A new file beside `target` that takes its place in one step, or else is removed. Failures throw an Error that names
/// the target, and leave it whole.
class DraftFile {
 public:
  explicit DraftFile(std::filesystem::path target);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return file_.get(); }

  void write(std::string_view bytes) const;
  void publish() const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path target_, path_;
  FileDescriptor file_;
};

}  // namespace gpuvp
