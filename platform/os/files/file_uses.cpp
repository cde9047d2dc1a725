#include "platform/os/files/file_uses.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>

#include "base/error.h"
#include "base/split.h"

namespace gpuvp::platform {

FileUses::FileUses() : list_(::memfd_create("file uses", MFD_CLOEXEC)) {
  if (!list_) throw Error(fmt::format("cannot keep a list of the files that programs read: {}", std::strerror(errno)));
}

void FileUses::note(FileUse::Kind kind, const std::filesystem::path& path) {
  const auto [entry, is_new] = noted_.insert(static_cast<char>(kind) + path.native() + '\0');
  if (is_new) write_all(list_.get(), *entry);
}

std::vector<FileUse> FileUses::all() const {
  std::vector<FileUse> uses;
  for (const std::string& entry :
       split_fields(read_file(fmt::format("/proc/self/fd/{}", list_.get()), 256_MiB), '\0')) {
    if (!entry.empty()) uses.push_back({static_cast<FileUse::Kind>(entry.front()), entry.substr(1)});
  }
  return uses;
}

}  // namespace gpuvp::platform
