#include "gpu_bridge/remote/shared_memory.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "gpu_bridge/remote/messages.h"

namespace gpuvp::bridge {
namespace {

constexpr std::size_t size = protocol::chunk_limit.count;

[[noreturn]] void fail() {
  throw UnavailableError(fmt::format("cannot share memory with a worker: {}", std::strerror(errno)));
}

FileDescriptor new_file() {
  FileDescriptor file(::memfd_create("gpuvp-bridge", MFD_CLOEXEC));
  if (!file || ::ftruncate(file.get(), size) != 0) fail();
  return file;
}

}  // namespace

SharedMemory::SharedMemory() : SharedMemory(new_file()) {}

SharedMemory::SharedMemory(FileDescriptor file) : file_(std::move(file)) {
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (start == MAP_FAILED) fail();
  bytes_ = {static_cast<std::byte*>(start), size};
}

SharedMemory::~SharedMemory() { ::munmap(bytes_.data(), bytes_.size()); }

}  // namespace gpuvp::bridge
