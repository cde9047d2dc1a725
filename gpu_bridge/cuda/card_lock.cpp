#include "gpu_bridge/cuda/card_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace gpuvp::bridge::cuda {

CardLock::CardLock(std::string_view card_id) {
  // Not under $TMPDIR, which differs between users.
  const std::string path = fmt::format("/tmp/gpuvp-card-{}.lock", card_id);
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t readable_by_all = 0644;
  file_ = FileDescriptor(::open(path.c_str(), flags | O_CREAT | O_EXCL, readable_by_all));
  if (file_) {
    ::fchmod(file_.get(), readable_by_all);  // whatever the umask
  } else if (errno == EEXIST) {
    file_ = FileDescriptor(::open(path.c_str(), flags));
  }
  if (!file_) {
    throw UnavailableError(
        fmt::format("{}: cannot open the file by which workers take turns on the GPU: {}", path, std::strerror(errno)));
  }
}

void CardLock::lock() {
  if (TEMP_FAILURE_RETRY(::flock(file_.get(), LOCK_EX)) != 0) {
    throw UnavailableError(fmt::format("cannot wait for a turn on the GPU: {}", std::strerror(errno)));
  }
}

void CardLock::unlock() { ::flock(file_.get(), LOCK_UN); }

}  // namespace gpuvp::bridge::cuda
