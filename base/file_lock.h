#pragma once

#include <filesystem>

#include "base/files.h"

namespace gpuvp {

// A lock lasts as long as its descriptor, so a process that is killed leaves none behind. The file is made if it is
// absent, and an InputError is thrown if it cannot be. A file system that has no locks grants each one.

FileDescriptor lock_file(const std::filesystem::path& path);
/// No descriptor if another process has the lock.
FileDescriptor try_lock_file(const std::filesystem::path& path);

}  // namespace gpuvp
