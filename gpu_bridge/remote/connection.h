#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "gpu_bridge/remote/messages.h"
#include "gpu_bridge/remote/socket.h"

namespace gpuvp::bridge {

/// Frames over a socket. Its calls throw what the socket's do, but only receiving finds the connection closed: the
/// other side may have said why before it left.
class Connection {
 public:
  /// A client takes in replies while it waits for room to send, so that the two never both wait for room.
  enum class Side : std::uint8_t { client, server };

  struct Frame {
    std::span<const std::byte> message;  ///< valid until the next call
    std::size_t payload_size = 0;
  };

  Connection(Socket socket, Side side) : socket_(std::move(socket)), side_(side) {}

  // Each adds a frame to the batch, which goes when it is large, at `flush`, or before a wait for input.
  void queue(const protocol::Request& request, std::span<const std::byte> payload = {});
  void queue(const protocol::Reply& reply, std::span<const std::byte> payload = {});
  void flush();

  /// A message over `limit` is a protocol::Violation. A payload must be received before the next frame.
  Frame receive(Bytes limit);
  void receive_payload(std::span<std::byte> payload);

  /// Sends a heartbeat, unless the server has nothing to do. This alone may be called from a second thread.
  void show_life();
  /// See Socket::finish.
  void finish() { socket_.finish(); }

 private:
  template <class Message>
  void queue_frame(const Message& message, std::span<const std::byte> payload);
  void send_batch(std::span<const std::byte> payload = {});
  /// Waits for more input, and adds it to what is unread.
  void take_in();
  /// Waits until `count` unread bytes have come.
  void await(std::size_t count);
  std::span<const std::byte> take(std::size_t count);

  Socket socket_;
  Side side_;
  std::mutex sending_;
  std::vector<std::byte> batch_;
  std::vector<std::byte> incoming_;
  std::size_t unread_start_ = 0, unread_end_ = 0;  // within incoming_
  std::atomic<bool> between_frames_ = true;
};

}  // namespace gpuvp::bridge
