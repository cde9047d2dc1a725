#include "base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/draft_file.h"
#include "base/error.h"

namespace gpuvp {

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) ::close(number_);
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "gpuvp-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw Error(fmt::format("{}: cannot make a temporary folder: {}", pattern, std::strerror(errno)));
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path, Bytes limit) {
  const auto unreadable = [&] {
    return InputError(fmt::format("{}: cannot read it: {}", path.string(), std::strerror(errno)));
  };
  const auto check_size = [&](std::uint64_t size) {
    if (size <= limit.count) return;
    throw InputError(fmt::format("{}: larger than the limit of {}", path.string(), to_text(limit)));
  };
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (std::error_code ignored; !file && errno == ENOENT && std::filesystem::is_symlink(path, ignored)) {
    throw InputError(fmt::format("{}: it is a link to {}, which does not exist", path.string(),
                                 std::filesystem::read_symlink(path, ignored).string()));
  }
  if (!file) throw unreadable();

  std::string content;
  if (struct stat status{}; ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(status.st_size);
    content.reserve(status.st_size);
  }
  std::array<char, 1 << 16> chunk;
  while (const ssize_t count = ::read(file.get(), chunk.data(), chunk.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw unreadable();
    content.append(chunk.data(), count);
    check_size(content.size());
  }
  return content;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const DraftFile draft(path);
  draft.write(bytes);
  draft.publish();
}

std::filesystem::path executable_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace gpuvp
