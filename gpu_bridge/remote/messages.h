#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "gpu_bridge/backend.h"

/// The protocol between a simulation and whatever computes its kernels. docs/protocol.md gives the bytes.
namespace gpuvp::bridge::protocol {

inline constexpr std::uint32_t version = 1;
/// The largest frame before the welcome, so that a stranger can make a server hold next to nothing.
inline constexpr Bytes greeting_limit = 4_KiB;
inline constexpr Bytes frame_limit = 256_MiB;
/// The most that one read or write moves, and so the largest payload.
inline constexpr Bytes chunk_limit = 1_MiB;
/// A server that is at work says so this often, and a client gives it up after this long without a byte.
inline constexpr Time heartbeat_period = 250ms;
inline constexpr Time silence_limit = 10s;

/// A message follows it, and then the bytes of a copy, which can so go straight to where they belong.
struct FrameHeader {
  std::uint32_t message_size = 0;
  std::uint32_t payload_size = 0;
};

struct Hello {
  std::uint32_t version = protocol::version;
  std::string token;
  std::uint64_t client = 0;  ///< the same in all sessions of one run
};
struct Map {
  DeviceAddress address = 0;
  Bytes size;
};
struct Unmap {
  DeviceAddress address = 0;
};
/// Its bytes are the frame's payload.
struct Write {
  DeviceAddress to = 0;
};
/// Its bytes are the reply's payload.
struct Read {
  DeviceAddress from = 0;
  Bytes size;
};
/// A write whose bytes lie in the shared memory.
struct WriteShared {
  DeviceAddress to = 0;
  Bytes size;
  std::uint64_t offset = 0;
};
struct ReadShared {
  DeviceAddress from = 0;
  Bytes size;
  std::uint64_t offset = 0;
};
struct Copy {
  DeviceAddress to = 0, from = 0;
  Bytes size;
};
struct Fill {
  DeviceAddress to = 0;
  std::byte value{};
  Bytes size;
};
struct Load {
  ModuleImage image;
  DeviceAddress variables_at = 0;
};

struct Failure {
  enum class Kind : std::uint8_t { request, session };

  Kind kind = Kind::session;  ///< what has failed
  std::string message;
};
struct Welcome {
  std::string backend;  ///< "cpu" or "cuda"
  std::string card;
};
struct Done {};
/// The heartbeat. It answers no request.
struct Working {};

// A message's place in its list is its tag on the wire, so new ones go at the end.
using Request = std::variant<Hello, Map, Unmap, Write, Read, WriteShared, ReadShared, Copy, Fill, Load, Launch>;
using Reply = std::variant<Failure, Welcome, Done, Working, ModuleInfo, LaunchResult>;

/// The other side does not keep to the protocol, so the connection is of no more use.
class Violation : public Error {
 public:
  using Error::Error;
};

// Each appends one message to `bytes`.
void encode(const Request& request, std::vector<std::byte>& bytes);
void encode(const Reply& reply, std::vector<std::byte>& bytes);

// Each throws a Violation for anything but one whole message.
Request decode_request(std::span<const std::byte> bytes);
Reply decode_reply(std::span<const std::byte> bytes);
Hello decode_hello(std::span<const std::byte> bytes);

// Each appends a frame, all but its payload. A message over the frame limit is a RequestError, and appends nothing.
void encode_frame(const Request& request, std::size_t payload_size, std::vector<std::byte>& bytes);
void encode_frame(const Reply& reply, std::size_t payload_size, std::vector<std::byte>& bytes);

/// Throws a Violation if the message is over `limit`, or the payload is larger than a chunk.
void check(FrameHeader header, Bytes limit);

}  // namespace gpuvp::bridge::protocol
