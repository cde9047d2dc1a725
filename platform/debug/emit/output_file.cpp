#include "platform/debug/emit/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace gpuvp::platform {

OutputFile::OutputFile(const std::filesystem::path& path, EventSink& notices)
    : name_(path.filename()),
      notices_(notices),
      file_(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) fail();
}

void OutputFile::write(std::string_view text) {
  constexpr Bytes piece_size = 256_KiB;
  pending_ += text;
  size_ += Bytes{text.size()};
  if (pending_.size() >= piece_size.count) flush();
}

void OutputFile::flush() {
  if (file_ && !write_all(file_.get(), pending_)) fail();
  pending_.clear();
}

void OutputFile::fail() {
  notices_.notice(fmt::format("{} is empty, because it could not be written: {}", name_, std::strerror(errno)));
  [[maybe_unused]] const int emptied = ::ftruncate(file_.get(), 0);
  file_ = {};
}

}  // namespace gpuvp::platform
