#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace gpuvp::platform {

/// AArch64's struct stat, which x86-64 lays out differently.
struct FileStatus {
  struct Timestamp {
    std::int64_t seconds = 0, nanoseconds = 0;
  };

  /// Leaves out what differs from one host or day to the next and has no bearing on the content.
  explicit FileStatus(const struct stat& host);

  std::uint64_t device, inode;
  std::uint32_t mode, links, user, group;
  std::uint64_t special_device, padding = 0;
  std::int64_t size;
  std::int32_t block_size = 4096, more_padding = 0;
  std::int64_t blocks;
  Timestamp accessed, modified, changed;
  std::uint64_t unused = 0;
};
static_assert(sizeof(FileStatus) == 128);

/// The host's flags for AArch64's, without those that mean nothing here.
int host_open_flags(int flags);

}  // namespace gpuvp::platform
