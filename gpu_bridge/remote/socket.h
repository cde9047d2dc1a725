#pragma once

#include <atomic>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace gpuvp::bridge {

/// The other side has closed the connection, or has died.
class ConnectionClosed : public Error {
 public:
  ConnectionClosed() : Error("the connection was closed") {}
};

/// No byte has moved for longer than the caller would wait.
class Silence : public Error {
 public:
  Silence() : Error("the other side is silent") {}
};

/// How to wait for the other side, and when to give up.
struct Patience {
  const std::atomic<bool>* stop = nullptr;  ///< once it is true, with Interrupted
  Time limit = never;                       ///< after this long, with Silence
  /// Set at a Silence, and cuts every later wait short, so that sessions on one server need not each sit out the limit.
  std::atomic<bool>* found_silent = nullptr;
  /// Input is looked for this long before the thread sleeps. A core that has slept takes 0.1 ms or more to wake.
  Time spin{};
};

/// A connected stream socket of any kind. A session has only one and waits for each answer, so it makes plain blocking
/// calls: an event loop would add two system calls to each.
class Socket {
 public:
  explicit Socket(FileDescriptor descriptor, Patience patience = {});

  /// Waits for at least one byte. Throws ConnectionClosed at the end.
  std::size_t receive(std::span<std::byte> room) const;
  /// Sends as much of `head` and then `tail` as there is room for, without waiting. May throw ConnectionClosed.
  std::size_t send(std::span<const std::byte> head, std::span<const std::byte> tail) const;
  /// Waits for room to send or, if asked to, for something to receive. Returns whether it is the latter.
  bool await_room(bool or_input) const;
  /// Tells the other side that nothing more will come, and waits a moment for it to close too. To close with input
  /// unread would reset the connection, and could take the last message with it.
  void finish() const;

 private:
  /// For a wait that came to nothing. It counts the periods that ran out, not the clock, so that the time for which
  /// this process was itself suspended is not held against the other side.
  void go_on_waiting(Time& waited, bool period_ran_out) const;

  FileDescriptor descriptor_;
  Patience patience_;
};

/// Two sockets that are connected to each other.
std::pair<FileDescriptor, FileDescriptor> socket_pair();

}  // namespace gpuvp::bridge
