#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "gpu_bridge/remote/server_address.h"

namespace gpuvp::bridge {

class Client;
class SharedMemory;

/// A `gpuvp serve`, as one run sees it. Its copies, also those in forked processes, count there as one client.
class RemoteServer {
 public:
  RemoteServer(ServerAddress address, std::string token);

  const ServerAddress& address() const { return address_; }
  /// Throws an UnavailableError that names the server if it is absent, is silent or turns the client away.
  std::unique_ptr<Client> open_session(const std::atomic<bool>* stop) const;

 private:
  ServerAddress address_;
  std::string token_;
  std::uint64_t client_;
  std::shared_ptr<SharedMemory> found_silent_;
};

}  // namespace gpuvp::bridge
