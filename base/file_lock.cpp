#include "base/file_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"

namespace gpuvp {
namespace {

FileDescriptor lock(const std::filesystem::path& path, int operation) {
  // NFS locks only a file that is open for writing.
  FileDescriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file) throw InputError(fmt::format("{}: cannot write it: {}", path.string(), std::strerror(errno)));
  if (TEMP_FAILURE_RETRY(::flock(file.get(), operation)) != 0 && errno == EWOULDBLOCK) return {};
  return file;
}

}  // namespace

FileDescriptor lock_file(const std::filesystem::path& path) { return lock(path, LOCK_EX); }

FileDescriptor try_lock_file(const std::filesystem::path& path) { return lock(path, LOCK_EX | LOCK_NB); }

}  // namespace gpuvp
