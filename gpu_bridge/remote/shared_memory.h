#pragma once

#include <cstddef>
#include <span>

#include "base/files.h"

namespace gpuvp::bridge {

/// Memory that several processes see: those that are forked from its maker, and those that are given its descriptor.
class SharedMemory {
 public:
  /// Makes new memory, of zeros.
  explicit SharedMemory(Bytes size);
  /// Maps what another process made.
  explicit SharedMemory(FileDescriptor file);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  int descriptor() const { return file_.get(); }
  std::span<std::byte> bytes() const { return bytes_; }
  /// For a type whose first value is all zeros.
  template <class T>
  T& as() const {
    return *reinterpret_cast<T*>(bytes_.data());
  }

 private:
  FileDescriptor file_;
  std::span<std::byte> bytes_;
};

}  // namespace gpuvp::bridge
