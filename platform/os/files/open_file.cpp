#include "platform/os/files/open_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "platform/os/errno_error.h"

namespace gpuvp::platform {
namespace {

class OutputStream : public OpenFile {
 public:
  explicit OutputStream(std::vector<FileDescriptor> destinations) : destinations_(std::move(destinations)) {
    flags = O_WRONLY;
  }

  std::size_t write(std::span<const std::byte> bytes) override {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    for (const FileDescriptor& destination : destinations_) {
      if (!write_all(destination.get(), text)) throw ErrnoError(errno);
    }
    return bytes.size();
  }

  /// glibc flushes each line to a device with a terminal's number, so a crash loses no output. isatty still says no.
  struct stat status() const override {
    constexpr unsigned pseudo_terminal_major = 136;
    struct stat result = OpenFile::status();
    result.st_rdev = makedev(pseudo_terminal_major, 0);
    return result;
  }

 private:
  std::vector<FileDescriptor> destinations_;
};

/// Gives a pipe's or a terminal's bytes a line at a time. How the host happens to cut them up must not show.
class LineInput : public OpenFile {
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
    constexpr int milliseconds_between_checks = 50;
    pollfd readable{.fd = source_.get(), .events = POLLIN};
    while (::poll(&readable, 1, milliseconds_between_checks) <= 0) {
      if (stop_) throw Interrupted();
    }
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

class RandomFile : public OpenFile {
 public:
  explicit RandomFile(RandomStream& random) : random_(random) {}

  std::size_t read(std::span<std::byte> bytes) override {
    fill_randomly(bytes, random_);
    return bytes.size();
  }

 private:
  RandomStream& random_;
};

}  // namespace

std::size_t OpenFile::read(std::span<std::byte> /*bytes*/) { throw ErrnoError(EBADF); }
std::size_t OpenFile::write(std::span<const std::byte> /*bytes*/) { throw ErrnoError(EBADF); }
std::int64_t OpenFile::seek(std::int64_t /*offset*/, int /*whence*/) { throw ErrnoError(ESPIPE); }
int OpenFile::host_descriptor() const { throw ErrnoError(EINVAL); }

struct stat OpenFile::status() const {
  struct stat result {};
  result.st_mode = S_IFCHR | 0666;
  result.st_nlink = 1;
  return result;
}

std::size_t HostFile::read(std::span<std::byte> bytes) {
  return checked(::read(descriptor_.get(), bytes.data(), bytes.size()));
}

std::size_t HostFile::write(std::span<const std::byte> bytes) {
  return checked(::write(descriptor_.get(), bytes.data(), bytes.size()));
}

std::int64_t HostFile::seek(std::int64_t offset, int whence) {
  return checked(::lseek(descriptor_.get(), offset, whence));
}

struct stat HostFile::status() const {
  struct stat result {};
  checked(::fstat(descriptor_.get(), &result));
  return result;
}

std::int64_t Directory::seek(std::int64_t offset, int whence) {
  if (whence != SEEK_SET || offset < 0) throw ErrnoError(EINVAL);
  if (offset == 0) entries_.clear();
  position_ = offset;
  return offset;
}

const Directory::Entry* Directory::peek() {
  if (entries_.empty()) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(
        ::fdopendir(::openat(host_descriptor(), ".", O_RDONLY | O_CLOEXEC)), ::closedir);
    if (!listing) throw ErrnoError(errno);
    while (const dirent* entry = ::readdir(listing.get()))
      entries_.push_back({entry->d_name, entry->d_ino, entry->d_type});
    std::ranges::sort(entries_, {}, &Entry::name);
  }
  return position_ < entries_.size() ? &entries_[position_] : nullptr;
}

std::shared_ptr<OpenFile> output_stream(std::vector<FileDescriptor> destinations) {
  return std::make_shared<OutputStream>(std::move(destinations));
}

std::shared_ptr<OpenFile> input_stream(FileDescriptor source, const std::atomic<bool>& stop) {
  struct stat status {};
  if (::fstat(source.get(), &status) != 0) return text_file("");
  if (S_ISREG(status.st_mode)) return std::make_shared<HostFile>(std::move(source));
  return std::make_shared<LineInput>(std::move(source), stop);
}

std::shared_ptr<OpenFile> text_file(std::string_view content) {
  FileDescriptor file(checked(::memfd_create("text", MFD_CLOEXEC)));
  checked(::pwrite(file.get(), content.data(), content.size(), 0));
  return std::make_shared<HostFile>(std::move(file));
}

std::shared_ptr<OpenFile> random_file(RandomStream& random) { return std::make_shared<RandomFile>(random); }

void fill_randomly(std::span<std::byte> bytes, RandomStream& random) {
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.next());
}

}  // namespace gpuvp::platform
