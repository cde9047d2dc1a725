#pragma once

#include <functional>
#include <span>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/remote/messages.h"
#include "gpu_bridge/remote/socket.h"

namespace gpuvp::bridge {

/// What one session is offered.
struct Service {
  /// Answers the hello, or throws an Error. Empty if a server has welcomed the client already.
  std::function<protocol::Welcome()> greet;
  /// Not asked for until there is work, so a client that only says hello need cost no GPU context.
  std::function<Backend&()> backend;
  /// Holds one chunk, on its way between the socket and the back end.
  std::span<std::byte> staging;
  /// Empty unless the client is the parent of this process.
  std::span<std::byte> shared_memory;
  Time spin{};  ///< see Patience
};

/// Answers one client until it leaves or breaks the protocol, the back end is lost, or a kernel faults.
void serve_session(FileDescriptor socket, const Service& service);

}  // namespace gpuvp::bridge
