#include "gpu_bridge/replay/block_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace gpuvp::bridge::replay {
namespace {

constexpr std::string_view signature = "gpuvprec";
constexpr std::size_t header_size = signature.size() + sizeof format_version;
constexpr std::size_t largest_stored_block = ZSTD_COMPRESSBOUND(block_size.count);
constexpr std::size_t blocks_kept = 16;

/// Goes before each block. One of size 0 goes before the Trailer, and has the Trailer's checksum.
struct BlockHeader {
  std::uint32_t size = 0;
  std::uint32_t checksum = 0;
};

struct Trailer {
  std::uint64_t content_size = 0;
  Extent root;
};

template <class Layout>
std::string_view bytes_of(const Layout& layout) {
  return {reinterpret_cast<const char*>(&layout), sizeof layout};
}

template <class Layout>
Layout layout_of(std::string_view bytes) {
  Layout layout;
  std::memcpy(&layout, bytes.data(), sizeof layout);
  return layout;
}

std::uint32_t checksum(std::string_view bytes) {
  return ::crc32_z(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

/// Opening a named pipe must not wait for a writer.
FileDescriptor open_to_read(const std::filesystem::path& path) {
  return FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

bool starts_with_signature(const FileDescriptor& file) {
  std::string start(signature.size(), '\0');
  return ::pread(file.get(), start.data(), start.size(), 0) == std::ssize(start) && start == signature;
}

}  // namespace

bool is_recording(const std::filesystem::path& path) {
  std::error_code unreadable;
  return is_regular_file(path, unreadable) && starts_with_signature(open_to_read(path));
}

BlockWriter::BlockWriter(int descriptor) : descriptor_(descriptor), compressed_(largest_stored_block, '\0') {
  write(signature);
  write(bytes_of(format_version));
}

Extent BlockWriter::append(std::span<const std::byte> bytes) {
  const Extent extent{size_, bytes.size()};
  size_ += bytes.size();
  while (!bytes.empty()) {
    const auto part = bytes.first(std::min(bytes.size(), block_size.count - block_.size()));
    block_.insert(block_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (block_.size() == block_size.count) write_block();
  }
  return extent;
}

int BlockWriter::finish(Extent root) {
  if (!block_.empty()) write_block();
  const Trailer trailer{size_, root};
  write(bytes_of(BlockHeader{0, checksum(bytes_of(trailer))}));
  write(bytes_of(trailer));
  return error_;
}

void BlockWriter::write(std::string_view bytes) {
  if (error_ == 0 && !write_all(descriptor_, bytes)) error_ = errno;
}

void BlockWriter::write_block() {
  const std::size_t size =
      ZSTD_compress(compressed_.data(), compressed_.size(), block_.data(), block_.size(), ZSTD_CLEVEL_DEFAULT);
  block_.clear();
  if (ZSTD_isError(size) != 0) {
    error_ = ENOMEM;  // there is room for the result, so nothing else can fail
    return;
  }
  const std::string_view stored(compressed_.data(), size);
  write(bytes_of(BlockHeader{static_cast<std::uint32_t>(size), checksum(stored)}));
  write(stored);
}

BlockFile::BlockFile(const std::filesystem::path& path) : name_(path.string()), file_(open_to_read(path)) {
  if (!file_) throw InputError(fmt::format("{}: cannot read it: {}", name_, std::strerror(errno)));
  check_header();
  find_blocks();
}

void BlockFile::check_header() const {
  if (!starts_with_signature(file_)) {
    throw InputError(fmt::format("{}: this is not a recording. `gpuvp run --record FILE` makes one", name_));
  }
  const auto version = layout_of<std::uint32_t>(read({signature.size(), sizeof format_version}));
  if (version == 0) throw_damaged("its version is 0");
  if (version > format_version) {
    throw InputError(fmt::format("{}: the recording is of version {}, and this gpuvp reads up to {}. Use a newer gpuvp",
                                 name_, version, format_version));
  }
}

void BlockFile::find_blocks() {
  for (std::uint64_t at = header_size;;) {
    const auto header = layout_of<BlockHeader>(read({at, sizeof(BlockHeader)}));
    const Extent stored{at + sizeof header, header.size == 0 ? sizeof(Trailer) : header.size};
    if (stored.size > largest_stored_block) throw_damaged(fmt::format("the block at byte {} is too large", at));
    const std::string bytes = read(stored);
    if (checksum(bytes) != header.checksum) throw_damaged(fmt::format("the block at byte {} fails its checksum", at));
    at = stored.offset + stored.size;
    if (header.size != 0) {
      blocks_.push_back(stored);
      continue;
    }
    const auto trailer = layout_of<Trailer>(bytes);
    size_ = trailer.content_size;
    root_ = trailer.root;
    const std::uint64_t room = blocks_.size() * block_size.count;
    if (size_ > room || room - size_ >= block_size.count) throw_damaged("blocks are missing, or repeated");
    return;
  }
}

std::string BlockFile::read(Extent in_file) const {
  std::string bytes(in_file.size, '\0');
  const ssize_t count = ::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(in_file.offset));
  if (count < 0) throw InputError(fmt::format("{}: cannot read it: {}", name_, std::strerror(errno)));
  if (count < std::ssize(bytes)) {
    throw InputError(fmt::format("{}: the recording is cut off after {} bytes. Copy it again, or record it again",
                                 name_, in_file.offset + count));
  }
  return bytes;
}

std::vector<std::byte> BlockFile::block(std::uint64_t number) const {
  const std::string stored = read(blocks_.at(number));
  std::vector<std::byte> bytes(std::min(block_size.count, size_ - number * block_size.count));
  if (ZSTD_decompress(bytes.data(), bytes.size(), stored.data(), stored.size()) != bytes.size()) {
    throw_damaged(fmt::format("the block at byte {} does not unpack", blocks_[number].offset - sizeof(BlockHeader)));
  }
  return bytes;
}

void BlockFile::throw_damaged(std::string_view cause) const {
  throw InputError(fmt::format("{}: the recording is damaged: {}. Copy it again, or record it again", name_, cause));
}

void ContentReader::read(std::uint64_t offset, std::span<std::byte> bytes) {
  if (!file_.holds({offset, bytes.size()})) file_.throw_damaged("it refers to bytes past its end");
  while (!bytes.empty()) {
    const auto rest = std::span(block(offset / block_size.count).bytes).subspan(offset % block_size.count);
    const std::size_t count = std::min(bytes.size(), rest.size());
    std::memcpy(bytes.data(), rest.data(), count);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::vector<std::byte> ContentReader::read(Extent extent, Bytes limit) {
  if (extent.size > limit.count || !file_.holds(extent)) file_.throw_damaged("a part of it is too large");
  std::vector<std::byte> bytes(extent.size);
  read(extent.offset, bytes);
  return bytes;
}

const ContentReader::Block& ContentReader::block(std::uint64_t number) {
  auto found = std::ranges::find(kept_, number, &Block::number);
  if (found == kept_.end()) {
    if (kept_.size() == blocks_kept) kept_.pop_back();
    return kept_.emplace_front(Block{number, file_.block(number)});
  }
  std::rotate(kept_.begin(), found, found + 1);
  return kept_.front();
}

}  // namespace gpuvp::bridge::replay
