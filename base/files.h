#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/units.h"

namespace gpuvp {

/// Owns a file descriptor, or none if it is negative.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// A new private folder under the system's temporary folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Throws an InputError that names the file if it cannot be read, or is larger than `limit`.
std::string read_file(const std::filesystem::path& path, Bytes limit);

/// Writes all of `bytes`, or returns false with errno set.
bool write_all(int descriptor, std::string_view bytes);

/// Makes `bytes` the content of `path` in one step: a failure throws an Error, and leaves the old file whole.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// The folder of the running program. The rest of gpuvp is found relative to it.
std::filesystem::path executable_folder();

}  // namespace gpuvp
