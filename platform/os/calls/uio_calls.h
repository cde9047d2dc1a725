#pragma once

#include <cstdint>

#include "platform/os/calls/system_call.h"
#include "platform/os/files/open_file.h"

namespace gpuvp::platform {

/// /dev/uioN, the way to one of the scenario's `devices`.
struct UioFile : OpenFile {
  unsigned device = 0;
  std::uint32_t count_seen = 0;  ///< the device's count of interrupts at the last read, or when it was opened
};

/// Gives the process /dev/uioN and the files of /sys/class/uio/uioN for each device.
void add_uio_files(Process& process);

// read, write and mmap on such a file.
std::int64_t read_uio(const SystemCall& call, UioFile& file);
std::int64_t write_uio(const SystemCall& call, const UioFile& file);
std::int64_t map_uio(const SystemCall& call, const UioFile& file, models::Permissions permissions);

// ppoll and pselect6 on files. These are the only ones that can be waited for.
std::int64_t poll_uio(const SystemCall& call);
std::int64_t select_uio(const SystemCall& call);

}  // namespace gpuvp::platform
