#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <utility>  // also for Asio 1.74, which forgets it
#include <vector>

#include "base/files.h"
#include "gpu_bridge/remote/messages.h"

namespace gpuvp::bridge {

/// The other side has closed the connection, or has died.
class ConnectionClosed : public Error {
 public:
  ConnectionClosed() : Error("the connection was closed") {}
};

/// Frames over a stream socket of any kind. It starts no thread.
/// Its calls throw ConnectionClosed, or Interrupted if `*stop` is true while they wait.
class Connection {
 public:
  explicit Connection(FileDescriptor socket, const std::atomic<bool>* stop = nullptr);
  Connection(Connection&& other) noexcept;
  ~Connection();

  // Each adds a frame to the batch that the next `flush` sends. A message over the frame limit is a RequestError.
  void queue(const protocol::Request& request);
  void queue(const protocol::Reply& reply);
  void flush();

  /// The body of the next frame, valid until the next call. One over `limit` is a protocol::Violation.
  /// It flushes before it waits, so a batch of requests gets a batch of replies.
  std::span<const std::byte> receive(Bytes limit);

 private:
  class Socket;  // keeps Asio out of this header

  template <class Message>
  void queue_frame(const Message& message);
  /// Waits until `count` unread bytes have come, and takes them.
  std::span<const std::byte> take(std::size_t count);

  std::unique_ptr<Socket> socket_;
  std::vector<std::byte> outgoing_;
  std::vector<std::byte> incoming_;
  std::size_t unread_start_ = 0, unread_end_ = 0;  // within incoming_
};

/// Two sockets that are connected to each other.
std::pair<FileDescriptor, FileDescriptor> socket_pair();

}  // namespace gpuvp::bridge
