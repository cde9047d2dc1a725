#include "base/draft_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"

namespace gpuvp {

DraftFile::DraftFile(std::filesystem::path target)
    : target_(std::move(target)),
      path_(fmt::format("{}.{}.part", target_.string(), ::getpid())),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) fail();
}

DraftFile::~DraftFile() { ::unlink(path_.c_str()); }

void DraftFile::write(std::string_view bytes) const {
  if (!write_all(file_.get(), bytes)) fail();
}

void DraftFile::publish() const {
  // NFS tells of a full disk only when a descriptor is closed.
  if (::close(::dup(file_.get())) != 0 || ::rename(path_.c_str(), target_.c_str()) != 0) fail();
}

void DraftFile::fail() const {
  throw Error(fmt::format("{}: cannot write it: {}", target_.string(), std::strerror(errno)));
}

}  // namespace gpuvp
