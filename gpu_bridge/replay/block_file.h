#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

/// A recording's container: one long run of bytes, its content, compressed in blocks so that any part can be read
/// alone.
namespace gpuvp::bridge::replay {

inline constexpr std::uint32_t format_version = 1;
inline constexpr Bytes block_size = 256_KiB;

/// A part of the content.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Whether the file starts as a recording of any version does.
bool is_recording(const std::filesystem::path& path);

class BlockWriter {
 public:
  /// The descriptor is of an empty file, and stays the caller's.
  explicit BlockWriter(int descriptor);

  Extent append(std::span<const std::byte> bytes);
  std::uint64_t size() const { return size_; }
  /// Ends the file, with `root` as the part that readers start from. Returns the errno of the first failed write, or 0.
  int finish(Extent root);

 private:
  void write(std::string_view bytes);
  void write_block();

  int descriptor_;
  int error_ = 0;
  std::uint64_t size_ = 0;
  std::vector<std::byte> block_;
  std::string compressed_;
};

/// An open file, all of whose checksums hold. It can be shared, also across a fork.
class BlockFile {
 public:
  /// Throws an InputError if the file is no recording, is of a later version, is cut off or is damaged.
  explicit BlockFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  Extent root() const { return root_; }
  bool holds(Extent extent) const { return extent.offset <= size_ && extent.size <= size_ - extent.offset; }
  std::vector<std::byte> block(std::uint64_t number) const;
  [[noreturn]] void throw_damaged(std::string_view cause) const;

 private:
  void check_header() const;
  void find_blocks();
  std::string read(Extent in_file) const;

  std::string name_;
  FileDescriptor file_;
  std::vector<Extent> blocks_;  // in the file
  std::uint64_t size_ = 0;
  Extent root_;
};

/// Reads content, and keeps the last few blocks at hand.
class ContentReader {
 public:
  explicit ContentReader(const BlockFile& file) : file_(file) {}

  void read(std::uint64_t offset, std::span<std::byte> bytes);
  /// An extent over `limit` means that the file is damaged.
  std::vector<std::byte> read(Extent extent, Bytes limit);

 private:
  struct Block {
    std::uint64_t number = 0;
    std::vector<std::byte> bytes;
  };

  const Block& block(std::uint64_t number);

  const BlockFile& file_;
  std::deque<Block> kept_;  // the last used first
};

}  // namespace gpuvp::bridge::replay
