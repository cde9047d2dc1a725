#pragma once

#include <string_view>

#include "base/files.h"

namespace gpuvp::bridge::cuda {

/// Makes all workers on this machine, whoever started them, take turns on one card, so that a kernel is timed alone.
/// A worker that dies lets go. It is a Lockable, for std::lock_guard.
class CardLock {
 public:
  explicit CardLock(std::string_view card_id);

  void lock();
  void unlock();

 private:
  FileDescriptor file_;
};

}  // namespace gpuvp::bridge::cuda
