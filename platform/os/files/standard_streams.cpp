#include "platform/os/files/standard_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "base/error.h"
#include "platform/os/errno_error.h"

namespace gpuvp::platform {
namespace {

void await(const FileDescriptor& file, short events, const std::atomic<bool>& stop) {
  constexpr int milliseconds_between_checks = 50;
  pollfd ready{.fd = file.get(), .events = events};
  while (::poll(&ready, 1, milliseconds_between_checks) <= 0) {
    if (stop) throw Interrupted();
  }
}

/// glibc works by lines on a device with a terminal's number: a crash loses no output, and a prompt shows before its
/// answer is read. isatty still says no.
class LineDevice : public OpenFile {
 public:
  struct stat status() const override {
    constexpr unsigned pseudo_terminal_major = 136;
    struct stat result = OpenFile::status();
    result.st_rdev = makedev(pseudo_terminal_major, 0);
    return result;
  }
};

class OutputStream : public LineDevice {
 public:
  OutputStream(OutputDestinations destinations, const std::atomic<bool>& stop)
      : to_(std::move(destinations)), stop_(stop) {
    flags = O_WRONLY;
  }

  std::size_t write(std::span<const std::byte> bytes) override {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (to_.log && !write_all(to_.log.get(), text)) {
      to_.on_log_error(errno);
      to_.log = {};
    }
    // A pipe that is ready takes this much without blocking.
    for (std::size_t done = 0; to_.user && done < text.size(); done += PIPE_BUF) {
      await(to_.user, POLLOUT, stop_);
      if (!write_all(to_.user.get(), text.substr(done, PIPE_BUF))) throw ErrnoError(errno);
    }
    return bytes.size();
  }

 private:
  OutputDestinations to_;
  const std::atomic<bool>& stop_;
};

/// Gives a pipe's or a terminal's bytes a line at a time. How the host happens to cut them up must not show.
class LineInput : public LineDevice {
 public:
  LineInput(FileDescriptor source, const std::atomic<bool>& stop) : source_(std::move(source)), stop_(stop) {}

  std::size_t read(std::span<std::byte> bytes) override {
    while (unread().size() < bytes.size() && unread().find('\n') == std::string_view::npos && receive()) {
    }
    std::string_view line = unread().substr(0, bytes.size());
    if (const std::size_t end = line.find('\n'); end != std::string_view::npos) line = line.substr(0, end + 1);
    std::memcpy(bytes.data(), line.data(), line.size());
    position_ += line.size();
    return line.size();
  }

 private:
  std::string_view unread() const { return std::string_view(received_).substr(position_); }

  bool receive() {
    await(source_, POLLIN, stop_);
    std::array<char, 1 << 16> chunk;
    const ssize_t count = checked(::read(source_.get(), chunk.data(), chunk.size()));
    received_.erase(0, std::exchange(position_, 0));
    received_.append(chunk.data(), count);
    return count > 0;
  }

  FileDescriptor source_;
  const std::atomic<bool>& stop_;
  std::string received_;
  std::size_t position_ = 0;
};

}  // namespace

std::shared_ptr<OpenFile> output_stream(OutputDestinations destinations, const std::atomic<bool>& stop) {
  return std::make_shared<OutputStream>(std::move(destinations), stop);
}

std::shared_ptr<OpenFile> input_stream(FileDescriptor source, const std::atomic<bool>& stop) {
  struct stat status {};
  checked(::fstat(source.get(), &status));
  if (S_ISREG(status.st_mode)) return std::make_shared<HostFile>(std::move(source));
  return std::make_shared<LineInput>(std::move(source), stop);
}

}  // namespace gpuvp::platform
