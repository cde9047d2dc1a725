#pragma once

#include <cstddef>
#include <span>

#include "base/files.h"

namespace gpuvp::bridge {

/// One chunk of memory that a simulation and its local worker both see, so that copies bypass the socket.
class SharedMemory {
 public:
  /// Makes new memory.
  SharedMemory();
  /// Maps what another process made.
  explicit SharedMemory(FileDescriptor file);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  int descriptor() const { return file_.get(); }
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  FileDescriptor file_;
  std::span<std::byte> bytes_;
};

}  // namespace gpuvp::bridge
