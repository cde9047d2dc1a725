#include "platform/os/calls/file_abi.h"

#include <fcntl.h>

#include "platform/os/process/identity.h"

namespace gpuvp::platform {

FileStatus::FileStatus(const struct stat& host)
    : device(host.st_dev),
      inode(host.st_ino),
      mode(host.st_mode),
      links(host.st_nlink),
      user(identity::user),
      group(identity::user),
      special_device(host.st_rdev),
      size(host.st_size),
      blocks(static_cast<std::int64_t>(divide_up(host.st_size, 512))),
      accessed{identity::boot_seconds},
      modified(accessed),
      changed(accessed) {}

int host_open_flags(int flags) {
  constexpr int directory = 040000;
  constexpr int no_follow = 0100000;
  constexpr int unnamed_file = 020000000;
  constexpr int alike = O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_NONBLOCK | O_PATH;
  if ((flags & unnamed_file) != 0) return (flags & alike) | O_TMPFILE;
  return (flags & alike) | ((flags & directory) != 0 ? O_DIRECTORY : 0) | ((flags & no_follow) != 0 ? O_NOFOLLOW : 0);
}

}  // namespace gpuvp::platform
