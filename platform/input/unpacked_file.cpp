#include "platform/input/unpacked_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "base/units.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t head_size = 1024;
constexpr unsigned zlib_buffer_size = 1 << 17;
constexpr Bytes largest_content = 256_GiB;
// Real traces and logs unpack to some 10 to 40 times their size, and gzip can reach 1000.
constexpr std::int64_t largest_ratio = 200;
constexpr Bytes size_of_any_ratio = 128_MiB;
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

void UnpackedFile::check_size() const {
  const std::int64_t unpacked = gztell(file_.get());
  if (unpacked <= static_cast<std::int64_t>(size_of_any_ratio.count)) return;
  if (unpacked > static_cast<std::int64_t>(largest_content.count)) {
    throw InputError(fmt::format("it is larger than the limit of {}", to_text(largest_content)));
  }
  // A pipe has no offset.
  if (const std::int64_t packed = gzoffset(file_.get()); packed > 0 && unpacked / packed >= largest_ratio) {
    throw InputError(fmt::format(
        "it unpacks to more than the limit of {} times its size. If it is real, gunzip it first", largest_ratio));
  }
}

std::size_t UnpackedFile::unpack(std::span<char> buffer) {
  check_size();
  const int count = gzread(file_.get(), buffer.data(), buffer.size());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_OK) return count;
  if (status == Z_ERRNO) fail_to_read();
  throw InputError(fmt::format("the gzip data is {}. Copy the file again, or write it again and let the program finish",
                               status == Z_BUF_ERROR ? "truncated" : "damaged"));
}

}  // namespace gpuvp::platform
