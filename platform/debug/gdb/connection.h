#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpuvp::platform::gdb {

/// Listens on loopback, and exchanges packets with one GDB at a time. What is no whole packet is dropped.
class Connection {
 public:
  static constexpr std::size_t longest_packet = 0x4000;

  /// Port 0 takes any that is free. Throws an InputError if it cannot listen. Waiting ends once `stop` is set.
  Connection(std::uint16_t port, const std::atomic<bool>& stop);
  ~Connection();

  std::uint16_t port() const;
  /// Whether the other side has sent a packet, and is still there. One that only tries the port never is.
  bool has_client() const { return has_client_; }

  /// Takes in what has come, without waiting.
  void poll();
  /// Waits until it has a client, or the run is stopped.
  void await_client();
  /// Whether Ctrl-C came since the last call.
  bool take_interrupt() { return std::exchange(interrupted_, false); }

  /// Waits for the client's next packet. None if the client has gone, or the run is stopped.
  std::optional<std::string> receive();
  void send(std::string_view packet);
  void stop_acknowledging() { acknowledges_ = false; }
  void hang_up();

 private:
  class Socket;

  void take_in(char byte);
  void end_frame();

  const std::unique_ptr<Socket> socket_;
  std::string frame_;  // from its `$` on
  std::deque<std::string> packets_;
  std::string last_sent_;
  bool has_client_ = false;
  bool acknowledges_ = true;
  bool interrupted_ = false;
};

}  // namespace gpuvp::platform::gdb
