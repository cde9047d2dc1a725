#include "platform/traces/trace_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace gpuvp::platform {
namespace {

constexpr std::size_t head_size = 1024;
constexpr unsigned zlib_buffer_size = 1 << 17;
constexpr std::string_view byte_order_mark = "\ufeff";

[[noreturn]] void fail_to_read() { throw InputError(fmt::format("cannot read it: {}", std::strerror(errno))); }

}  // namespace

TraceFile::TraceFile(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) fail_to_read();
  gzbuffer(file_.get(), zlib_buffer_size);
  head_.resize(head_size);
  head_.resize(unpack(head_));
  if (head_.starts_with(byte_order_mark)) head_.erase(0, byte_order_mark.size());
}

bool TraceFile::is_gzipped() const { return gzdirect(file_.get()) == 0; }

std::size_t TraceFile::read(std::span<char> buffer) {
  const std::size_t from_head = head_.copy(buffer.data(), buffer.size(), head_given_);
  head_given_ += from_head;
  return from_head + unpack(buffer.subspan(from_head));
}

std::size_t TraceFile::unpack(std::span<char> buffer) {
  const int count = gzread(file_.get(), buffer.data(), buffer.size());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_OK) return count;
  if (status == Z_ERRNO) fail_to_read();
  throw InputError(fmt::format(
      "the gzip data is {}. Copy the file again, or write it again with prof.export_chrome_trace(\"trace.json.gz\")",
      status == Z_BUF_ERROR ? "truncated" : "damaged"));
}

}  // namespace gpuvp::platform
