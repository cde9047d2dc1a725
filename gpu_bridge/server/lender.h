#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "base/files.h"
#include "gpu_bridge/remote/messages.h"
#include "gpu_bridge/server/limits.h"
#include "gpu_bridge/server/offer.h"

namespace gpuvp::bridge {

class SharedMemory;

/// Takes one line, for whoever runs the server.
using Log = std::function<void(const std::string&)>;

/// A server's decisions: who gets a session, and on which card. Each session has a worker process, which is handed the
/// client's socket. So no data passes through the server, a fault stays that session's, and its end frees everything.
class Lender {
 public:
  struct Terms {
    Offer offer;
    std::string token;
    ClientLimits limits;
  };

  Lender(Terms terms, Log log);
  /// Ends all sessions.
  ~Lender();

  /// Welcomes the client and starts its worker, or throws an Error that says why not. It copies the descriptor.
  void admit(const protocol::Hello& hello, int socket, const std::string& origin);
  /// Clears up after the workers that have ended.
  void reap();

 private:
  struct Session;

  void hold_to_limits(std::uint64_t client) const;
  std::shared_ptr<SharedMemory> account_of(std::uint64_t client) const;
  std::size_t free_slot() const;
  const Offer::Card* least_used_card() const;

  Terms terms_;
  Log log_;
  std::list<Session> sessions_;
};

}  // namespace gpuvp::bridge
