#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/random.h"

namespace gpuvp::platform {

/// What a descriptor refers to. This base class is a device that can be neither read nor written.
/// Failures throw ErrnoError.
class OpenFile {
 public:
  virtual ~OpenFile() = default;

  virtual std::size_t read(std::span<std::byte> bytes);
  virtual std::size_t write(std::span<const std::byte> bytes);
  virtual std::int64_t seek(std::int64_t offset, int whence);
  virtual struct stat status() const;
  /// For calls that only make sense on a file of the host's.
  virtual int host_descriptor() const;

  int flags = 0;               ///< as the program gave them
  std::filesystem::path path;  ///< resolved; empty for a standard stream
};

class HostFile : public OpenFile {
 public:
  explicit HostFile(FileDescriptor descriptor) : descriptor_(std::move(descriptor)) {}

  std::size_t read(std::span<std::byte> bytes) override;
  std::size_t write(std::span<const std::byte> bytes) override;
  std::int64_t seek(std::int64_t offset, int whence) override;
  struct stat status() const override;
  int host_descriptor() const override { return descriptor_.get(); }

 private:
  FileDescriptor descriptor_;
};

class Directory : public HostFile {
 public:
  struct Entry {
    std::string name;
    std::uint64_t inode = 0;
    unsigned char type = 0;
  };

  Directory(FileDescriptor descriptor, std::function<std::vector<Entry>()> list)
      : HostFile(std::move(descriptor)), list_(std::move(list)) {}

  std::int64_t seek(std::int64_t offset, int whence) override;
  /// Null at the end.
  const Entry* peek();
  /// Moves past the entry that `peek` gave, and returns the new position.
  std::size_t advance() { return ++position_; }

 private:
  std::function<std::vector<Entry>()> list_;
  std::vector<Entry> entries_;
  std::size_t position_ = 0;
};

/// The way to the GPU driver.
class GpuDeviceFile : public OpenFile {};

/// A file with no name.
std::shared_ptr<OpenFile> text_file(std::string_view content);
/// `random` must outlast the file.
std::shared_ptr<OpenFile> random_file(RandomStream& random);

void fill_randomly(std::span<std::byte> bytes, RandomStream& random);

}  // namespace gpuvp::platform
