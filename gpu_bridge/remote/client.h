#pragma once

#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/remote/buffer_pool.h"
#include "gpu_bridge/remote/connection.h"

namespace gpuvp::bridge {

/// The process at the other end of a client's socket.
class Peer {
 public:
  virtual ~Peer() = default;

  /// For messages: "the cuda worker".
  virtual std::string name() const = 0;
  /// Empty unless the peer is a child of this process.
  virtual std::span<std::byte> shared_memory() const { return {}; }
  /// What the user is told when the peer ends the session with this message.
  virtual std::string quote(const std::string& message) const { return message; }
  /// Ends the session, and waits for what it held to be freed. Returns what became of the peer, to follow its name:
  /// "was killed by signal 9".
  virtual std::string part(Connection& connection) = 0;
};

/// A back end that is somewhere else.
///
/// A write, fill or copy within mapped memory returns at once, and travels in a batch with what follows it. It can
/// fail only by the card's running out of memory, and then a later call throws an UnavailableError.
class Client : public Backend {
 public:
  /// Says hello, and throws an UnavailableError if it is turned away.
  Client(FileDescriptor socket, std::unique_ptr<Peer> peer, Patience patience, const protocol::Hello& hello = {});
  ~Client() override;

  const protocol::Welcome& welcome() const { return welcome_; }

  void map(DeviceAddress address, Bytes size) override;
  void unmap(DeviceAddress address) override;
  void write(DeviceAddress to, std::span<const std::byte> bytes) override;
  void read(DeviceAddress from, std::span<std::byte> bytes) override;
  void copy(DeviceAddress to, DeviceAddress from, Bytes size) override;
  void fill(DeviceAddress to, std::byte value, Bytes size) override;
  ModuleInfo load(const ModuleImage& image, DeviceAddress variables_at) override;
  LaunchResult launch(const Launch& launch) override;

 private:
  /// A request whose reply has yet to be read.
  struct Pending {
    bool is_awaited = true;        ///< by the call that made it
    std::span<std::byte> read_to;  ///< for a read
    std::span<std::byte> buffer;   ///< from the pool, if its bytes go that way
  };

  /// Runs the body of a call, and ends the session if the connection fails in it.
  template <class Body>
  auto in_session(Body body);
  template <class Expected>
  Expected call(const protocol::Request& request);
  /// For a request that moves bytes on the device alone.
  void order(const protocol::Request& request, bool is_sure);
  void post(const protocol::Request& request, const Pending& pending, std::span<const std::byte> payload = {});
  /// A buffer for `size` bytes, or none if they had better go through the socket.
  std::span<std::byte> take_buffer(std::size_t size);
  protocol::Reply receive_reply();
  /// Reads all replies, and returns the last. Throws a RequestError if the current call has been refused.
  protocol::Reply settle();
  bool is_mapped(DeviceAddress address, Bytes size) const;
  /// Ends the session. This and every later call throw `error`.
  template <class Exception>
  [[noreturn]] void end_with(const Exception& error);

  std::unique_ptr<Peer> peer_;
  Patience patience_;
  Connection connection_;
  BufferPool pool_;
  std::deque<Pending> pending_;
  std::optional<std::string> refusal_;
  std::map<DeviceAddress, Bytes> mapped_;
  Bytes reply_limit_ = protocol::greeting_limit;
  std::exception_ptr ending_;
  protocol::Welcome welcome_;
};

}  // namespace gpuvp::bridge
