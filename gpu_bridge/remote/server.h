#pragma once

#include <span>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/remote/connection.h"

namespace gpuvp::bridge {

/// What one session is offered.
class Service {
 public:
  virtual ~Service() = default;

  /// Throws an Error to turn the client away.
  virtual protocol::Welcome greet(const protocol::Hello& hello) = 0;
  /// Not asked for until there is work, so a client that only says hello need cost no GPU context.
  virtual Backend& backend() = 0;
};

/// Answers one client until it leaves or breaks the protocol, the back end is lost, or a kernel faults.
/// `shared_memory` is empty unless the client is on this machine.
void serve(Connection& connection, Service& service, std::span<std::byte> shared_memory = {});

}  // namespace gpuvp::bridge
