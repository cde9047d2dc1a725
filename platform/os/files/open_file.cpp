#include "platform/os/files/open_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include "platform/os/errno_error.h"

namespace gpuvp::platform {
namespace {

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
  if (entries_.empty()) entries_ = list_();
  return position_ < entries_.size() ? &entries_[position_] : nullptr;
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
