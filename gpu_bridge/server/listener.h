#pragma once

#include <memory>

#include "gpu_bridge/remote/server_address.h"
#include "gpu_bridge/server/lender.h"

namespace gpuvp::bridge {

/// A server's door. It takes connections, and brings those that say hello to the lender.
class Listener {
 public:
  /// Port 0 takes any free one. Throws an InputError if it cannot listen there.
  Listener(const ServerAddress& address, Lender& lender, Log log);
  ~Listener();

  /// As it is bound.
  ServerAddress address() const;
  bool is_loopback() const;

  /// Until Ctrl-C, SIGTERM or SIGHUP.
  void run();

 private:
  class Loop;  // keeps Asio out of this header

  std::unique_ptr<Loop> loop_;
};

}  // namespace gpuvp::bridge
