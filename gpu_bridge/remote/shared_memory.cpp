#include "gpu_bridge/remote/shared_memory.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace gpuvp::bridge {
namespace {

[[noreturn]] void fail() {
  throw UnavailableError(fmt::format("cannot share memory with a worker: {}", std::strerror(errno)));
}

FileDescriptor new_file(Bytes size) {
  FileDescriptor file(::memfd_create("gpuvp-bridge", MFD_CLOEXEC));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size.count)) != 0) fail();
  return file;
}

}  // namespace

SharedMemory::SharedMemory(Bytes size) : SharedMemory(new_file(size)) {}

SharedMemory::SharedMemory(FileDescriptor file) : file_(std::move(file)) {
  struct stat status {};
  if (::fstat(file_.get(), &status) != 0) fail();
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (start == MAP_FAILED) fail();
  bytes_ = {static_cast<std::byte*>(start), size};
}

SharedMemory::~SharedMemory() { ::munmap(bytes_.data(), bytes_.size()); }

}  // namespace gpuvp::bridge
