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
/// The most that one read or write moves, and the size of the memory shared with a local worker.
inline constexpr Bytes chunk_limit = 4_MiB;

struct Hello {
  std::uint32_t version = protocol::version;
  std::string token;
};
struct Map {
  DeviceAddress address = 0;
  Bytes size;
};
struct Unmap {
  DeviceAddress address = 0;
};
struct Write {
  DeviceAddress to = 0;
  std::span<const std::byte> bytes;
};
struct Read {
  DeviceAddress from = 0;
  Bytes size;
};
/// A write whose bytes lie in the shared memory.
struct WriteShared {
  DeviceAddress to = 0;
  Bytes size;
};
struct ReadShared {
  DeviceAddress from = 0;
  Bytes size;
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
struct Data {
  std::span<const std::byte> bytes;
};

// A message's place in its list is its tag on the wire, so new ones go at the end.
using Request = std::variant<Hello, Map, Unmap, Write, Read, WriteShared, ReadShared, Copy, Fill, Load, Launch>;
using Reply = std::variant<Failure, Welcome, Done, Data, ModuleInfo, LaunchResult>;

/// The other side does not keep to the protocol, so the connection is of no more use.
class Violation : public Error {
 public:
  using Error::Error;
};

// Each appends the body of one frame to `bytes`.
void encode(const Request& request, std::vector<std::byte>& bytes);
void encode(const Reply& reply, std::vector<std::byte>& bytes);

// Each throws a Violation for anything but one whole message. Spans in the result point into `body`.
Request decode_request(std::span<const std::byte> body);
Reply decode_reply(std::span<const std::byte> body);

}  // namespace gpuvp::bridge::protocol
