#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <span>
#include <string>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/remote/connection.h"

namespace gpuvp::bridge {

/// The process at the other end of a client's socket.
class Peer {
 public:
  virtual ~Peer() = default;

  /// For messages: "the cuda worker".
  virtual std::string name() const = 0;
  /// Empty unless the peer is on this machine.
  virtual std::span<std::byte> shared_memory() const = 0;
  /// Lets go of the peer for good. Returns what became of it, to follow its name: "was killed by signal 9".
  virtual std::string part() = 0;
};

/// A back end that is somewhere else.
class Client : public Backend {
 public:
  /// Says hello, and throws an UnavailableError if it is turned away.
  Client(FileDescriptor socket, std::unique_ptr<Peer> peer, const std::atomic<bool>* stop);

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
  template <class Expected>
  Expected call(const protocol::Request& request);
  protocol::Reply exchange(const protocol::Request& request);
  void write_chunk(DeviceAddress to, std::span<const std::byte> bytes);
  void read_chunk(DeviceAddress from, std::span<std::byte> bytes);
  template <class Byte, class Move>
  void in_chunks(std::span<Byte> bytes, Move move);
  /// Ends the session. This and every later call throw `error`.
  template <class Exception>
  [[noreturn]] void end_with(const Exception& error);
  [[noreturn]] void end_with_violation(std::string_view violation);

  std::unique_ptr<Peer> peer_;
  Connection connection_;
  const std::atomic<bool>* stop_;
  std::exception_ptr ending_;
  protocol::Welcome welcome_;
};

}  // namespace gpuvp::bridge
