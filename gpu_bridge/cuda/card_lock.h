#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "base/files.h"

namespace gpuvp::bridge::cuda {

/// Makes all workers on this machine, whoever started them, take turns on one card, so that a kernel is timed alone.
/// A worker that dies lets go. It is a Lockable, for std::lock_guard.
///
/// To be alone is not enough, since a kernel is slower if another client's has pushed its data out of the card's
/// cache. So a client that comes back soon finds that the card has been kept for it, until its turn is over.
class CardLock {
 public:
  struct Turns {
    std::chrono::nanoseconds longest_gap = 2ms;
    std::chrono::nanoseconds length = 100ms;
  };

  /// The file that stands for a card. Throws an UnavailableError.
  static FileDescriptor open(std::string_view card_id);

  /// For a process that is a client by itself.
  explicit CardLock(std::string_view card_id);
  /// The workers of one simulation have the same `client`, and so share their turns.
  CardLock(FileDescriptor file, std::uint64_t client, Turns turns);

  void lock();
  void unlock();

 private:
  FileDescriptor file_;
  std::uint64_t client_;
  Turns turns_;
};

}  // namespace gpuvp::bridge::cuda
