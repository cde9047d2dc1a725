#include "gpu_bridge/remote/connection.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <optional>

namespace gpuvp::bridge {
namespace {

namespace asio = boost::asio;

using FrameLength = std::uint32_t;
constexpr std::size_t least_receive_room = 64 << 10;
constexpr auto stop_check_period = 20ms;

}  // namespace

class Connection::Socket {
 public:
  Socket(FileDescriptor descriptor, const std::atomic<bool>* stop) : stop_(stop) {
    // Asio uses the protocol's type only to open and connect, so this serves a TCP socket as well.
    socket_.assign(asio::local::stream_protocol(), ::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, 0));
  }

  std::size_t read_some(std::span<std::byte> room) {
    return complete([&](auto done) { socket_.async_read_some(asio::buffer(room.data(), room.size()), done); });
  }
  std::size_t write_some(std::span<const std::byte> bytes) {
    return complete([&](auto done) { socket_.async_write_some(asio::buffer(bytes.data(), bytes.size()), done); });
  }

 private:
  /// Starts an operation and waits for it. Returns the number of bytes that it moved.
  template <class Start>
  std::size_t complete(Start start) {
    std::optional<boost::system::error_code> outcome;
    std::size_t moved = 0;
    start([&](boost::system::error_code error, std::size_t count) {
      outcome = error;
      moved = count;
    });
    context_.restart();
    while (!outcome) {
      if (stop_ == nullptr) {
        context_.run_one();
      } else if (context_.run_one_for(stop_check_period) == 0 && *stop_) {
        socket_.close();
        context_.run();  // the handler must not outlive this frame
        throw Interrupted();
      }
    }
    if (*outcome) throw ConnectionClosed();
    return moved;
  }

  asio::io_context context_{1};
  asio::local::stream_protocol::socket socket_{context_};
  const std::atomic<bool>* stop_;
};

Connection::Connection(FileDescriptor socket, const std::atomic<bool>* stop)
    : socket_(std::make_unique<Socket>(std::move(socket), stop)) {}
Connection::Connection(Connection&& other) noexcept = default;
Connection::~Connection() = default;

template <class Message>
void Connection::queue_frame(const Message& message) {
  const std::size_t start = outgoing_.size();
  outgoing_.resize(start + sizeof(FrameLength));
  protocol::encode(message, outgoing_);
  const Bytes body{outgoing_.size() - start - sizeof(FrameLength)};
  if (body > protocol::frame_limit) {
    outgoing_.resize(start);
    throw RequestError(fmt::format("a module or a kernel's output takes {}, and the bridge carries at most {}",
                                   to_text(body), to_text(protocol::frame_limit)));
  }
  const auto length = static_cast<FrameLength>(body.count);
  std::memcpy(&outgoing_[start], &length, sizeof length);
}

void Connection::queue(const protocol::Request& request) { queue_frame(request); }

void Connection::queue(const protocol::Reply& reply) {
  queue_frame(reply);
  // Many small requests for large replies must not pile them all up here.
  if (outgoing_.size() >= protocol::chunk_limit.count) flush();
}

void Connection::flush() {
  for (std::span<const std::byte> rest = outgoing_; !rest.empty();) rest = rest.subspan(socket_->write_some(rest));
  outgoing_.clear();
}

std::span<const std::byte> Connection::receive(Bytes limit) {
  FrameLength length = 0;
  std::memcpy(&length, take(sizeof length).data(), sizeof length);
  if (length > limit.count) {
    throw protocol::Violation(
        fmt::format("a frame of {} is over the limit of {}", to_text(Bytes{length}), to_text(limit)));
  }
  return take(length);
}

std::span<const std::byte> Connection::take(std::size_t count) {
  if (unread_end_ - unread_start_ < count) {
    flush();
    if (unread_start_ > 0)
      std::memmove(incoming_.data(), incoming_.data() + unread_start_, unread_end_ - unread_start_);
    unread_end_ -= std::exchange(unread_start_, 0);
    while (unread_end_ < count) {
      // Room grows with what has come, not with what the other side has announced.
      if (unread_end_ == incoming_.size()) incoming_.resize(std::max(least_receive_room, 2 * incoming_.size()));
      unread_end_ += socket_->read_some(std::span(incoming_).subspan(unread_end_));
    }
  }
  unread_start_ += count;
  return std::span(incoming_).subspan(unread_start_ - count, count);
}

std::pair<FileDescriptor, FileDescriptor> socket_pair() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw UnavailableError(fmt::format("cannot make a socket pair: {}", std::strerror(errno)));
  }
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

}  // namespace gpuvp::bridge
