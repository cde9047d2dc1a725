#include "platform/input/unpacked_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

namespace gpuvp::platform {
namespace {

constexpr std::size_t head_size = 1024;
constexpr unsigned zlib_buffer_size = 1 << 17;
constexpr std::string_view byte_order_mark = "\ufeff";

/// The `{0}` of a message is the file.
constexpr std::pair<std::string_view, std::string_view> archives[] = {
    {"PK\x03\x04", "it is a zip archive. Unpack it first:\n  unzip {0}"},
    {"\x28\xb5\x2f\xfd", "it is compressed with zstd. Unpack it first:\n  unzstd {0}"},
    {"\xfd\x37zXZ", "it is compressed with xz. Unpack it first:\n  unxz {0}"},
    {"BZh", "it is compressed with bzip2. Unpack it first:\n  bunzip2 {0}"},
    {"\x1f\x8b", "it is gzipped twice. Unpack it once:\n  zcat {0} > once.gz"},
    {"version https://git-lfs", "it is a Git LFS pointer, not the file itself. Get that with:\n  git lfs pull"},
};

[[noreturn]] void fail_to_read() { throw InputError(fmt::format("cannot read it: {}", std::strerror(errno))); }

}  // namespace

UnpackedFile::UnpackedFile(const std::filesystem::path& path)
    : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) fail_to_read();
  gzbuffer(file_.get(), zlib_buffer_size);
  head_.resize(head_size);
  head_.resize(unpack(head_));
  if (head_.starts_with(byte_order_mark)) head_.erase(0, byte_order_mark.size());
}

bool UnpackedFile::is_gzipped() const { return gzdirect(file_.get()) == 0; }

void UnpackedFile::refuse_archives() const {
  for (const auto& [signature, message] : archives) {
    if (head_.starts_with(signature)) throw InputError(fmt::format(fmt::runtime(message), path_.string()));
  }
}

std::size_t UnpackedFile::read(std::span<char> buffer) {
  const std::size_t from_head = head_.copy(buffer.data(), buffer.size(), head_given_);
  head_given_ += from_head;
  return from_head + unpack(buffer.subspan(from_head));
}

std::size_t UnpackedFile::unpack(std::span<char> buffer) {
  const int count = gzread(file_.get(), buffer.data(), buffer.size());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_OK) return count;
  if (status == Z_ERRNO) fail_to_read();
  throw InputError(fmt::format("the gzip data is {}. Copy the file again, or write it again and let the program finish",
                               status == Z_BUF_ERROR ? "truncated" : "damaged"));
}

}  // namespace gpuvp::platform
