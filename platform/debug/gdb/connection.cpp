#include "platform/debug/gdb/connection.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <numeric>

#include "base/error.h"
#include "base/lower_case.h"
#include "base/units.h"

namespace gpuvp::platform::gdb {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr auto stop_check_period = 50ms;
constexpr char interrupt_byte = '\x03';
constexpr std::size_t trailer_size = 3;  // `#` and two digits
/// GDB waits for each answer, so only something else would send more.
constexpr std::size_t most_unanswered_packets = 1024;

std::string checksum(std::string_view packet) {
  return fmt::format("{:02x}", static_cast<std::uint8_t>(std::accumulate(packet.begin(), packet.end(), 0U)));
}

}  // namespace

class Connection::Socket {
 public:
  Socket(std::uint16_t port, const std::atomic<bool>& stop) : stop_(stop) {
    try {
      acceptor_ = tcp::acceptor(context_, {asio::ip::address_v4::loopback(), port});
    } catch (const boost::system::system_error& error) {
      throw InputError(fmt::format("--gdb: cannot listen on port {}: {}. Choose another, or 0 for any that is free",
                                   port, error.code().message()));
    }
    configure(acceptor_);
  }

  std::uint16_t port() const { return acceptor_.local_endpoint().port(); }

  /// What has come by now. None if the other side has gone.
  std::optional<std::string_view> read() {
    error_code error;
    if (!socket_.is_open()) {
      if (acceptor_.accept(socket_, error)) return "";
      configure(socket_);
      socket_.set_option(tcp::no_delay(true), error);
    }
    const std::size_t count = socket_.read_some(asio::buffer(buffer_), error);
    if (error && error != asio::error::would_block) return std::nullopt;
    return std::string_view(buffer_.data(), count);
  }

  /// A failure shows at the next read.
  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      error_code error;
      bytes.remove_prefix(socket_.write_some(asio::buffer(bytes.data(), bytes.size()), error));
      if (error && (error != asio::error::would_block || !await(socket_, tcp::socket::wait_write))) return;
    }
  }

  /// For bytes or a new connection. False if the run is stopped.
  bool await_input() {
    return socket_.is_open() ? await(socket_, tcp::socket::wait_read) : await(acceptor_, tcp::socket::wait_read);
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  static void configure(auto& socket) {
    socket.non_blocking(true);
    ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);  // a back end's worker must not hold it open
  }

  bool await(auto& socket, tcp::socket::wait_type readiness) {
    socket.async_wait(readiness, [](error_code) {});
    context_.restart();
    while (context_.run_one_for(stop_check_period) == 0) {
      if (stop_) socket.cancel();
    }
    return !stop_;
  }

  const std::atomic<bool>& stop_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  tcp::socket socket_{context_};
  std::array<char, 4096> buffer_{};
};

Connection::Connection(std::uint16_t port, const std::atomic<bool>& stop)
    : socket_(std::make_unique<Socket>(port, stop)) {}

Connection::~Connection() = default;

std::uint16_t Connection::port() const { return socket_->port(); }

void Connection::poll() {
  const std::optional<std::string_view> bytes = socket_->read();
  if (!bytes) return hang_up();
  for (const char byte : *bytes) take_in(byte);
}

void Connection::take_in(char byte) {
  if (byte == '$') {
    frame_ = byte;
  } else if (frame_.empty()) {
    if (byte == interrupt_byte) interrupted_ = true;
    if (byte == '-' && acknowledges_) socket_->write(last_sent_);
  } else {
    frame_ += byte;
    const bool whole = frame_.size() > trailer_size && frame_[frame_.size() - trailer_size] == '#';
    if (whole || frame_.size() > longest_packet + trailer_size) end_frame();
  }
}

void Connection::end_frame() {
  const std::string frame = std::exchange(frame_, {});
  const std::string packet = frame.substr(1, frame.size() - 1 - trailer_size);
  const bool good = lower_case(frame.substr(frame.size() - trailer_size)) == '#' + checksum(packet) &&
                    packets_.size() < most_unanswered_packets;
  if (acknowledges_) socket_->write(good ? "+" : "-");
  if (!good) return;
  packets_.push_back(packet);
  has_client_ = true;
}

void Connection::await_client() {
  while (!has_client_ && socket_->await_input()) poll();
}

std::optional<std::string> Connection::receive() {
  while (has_client_ && packets_.empty() && socket_->await_input()) poll();
  if (packets_.empty()) return std::nullopt;
  std::string packet = std::move(packets_.front());
  packets_.pop_front();
  return packet;
}

void Connection::send(std::string_view packet) {
  last_sent_ = fmt::format("${}#{}", packet, checksum(packet));
  socket_->write(last_sent_);
}

void Connection::hang_up() {
  socket_->close();
  frame_.clear();
  packets_.clear();
  last_sent_.clear();
  has_client_ = interrupted_ = false;
  acknowledges_ = true;
}

}  // namespace gpuvp::platform::gdb
