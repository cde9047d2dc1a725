#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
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

/// Lists its entries by name, since the host's order differs from one disk to the next.
class Directory : public HostFile {
 public:
  struct Entry {
    std::string name;
    std::uint64_t inode = 0;
    unsigned char type = 0;
  };

  using HostFile::HostFile;

  std::int64_t seek(std::int64_t offset, int whence) override;
  /// Null at the end.
  const Entry* peek();
  /// Moves past the entry that `peek` gave, and returns the new position.
  std::size_t advance() { return ++position_; }

 private:
  std::vector<Entry> entries_;
  std::size_t position_ = 0;
};

/// The way to the GPU driver.
class GpuDeviceFile : public OpenFile {};

/// A program's standard output or error. It looks the same wherever it leads, so that the program runs the same.
std::shared_ptr<OpenFile> output_stream(std::vector<FileDescriptor> destinations);
/// A program's standard input. A read that waits for a terminal or a pipe throws Interrupted once `stop` is true.
std::shared_ptr<OpenFile> input_stream(FileDescriptor source, const std::atomic<bool>& stop);
std::shared_ptr<OpenFile> text_file(std::string_view content);
/// `random` must outlast the file.
std::shared_ptr<OpenFile> random_file(RandomStream& random);

void fill_randomly(std::span<std::byte> bytes, RandomStream& random);

}  // namespace gpuvp::platform
