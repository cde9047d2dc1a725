#include "gpu_bridge/remote/remote_server.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "gpu_bridge/remote/client.h"
#include "gpu_bridge/remote/shared_memory.h"

namespace gpuvp::bridge {
namespace {

std::string name_of(const ServerAddress& address) { return "the server at " + address.text(); }

class ServerPeer : public Peer {
 public:
  ServerPeer(const ServerAddress& address, std::shared_ptr<SharedMemory> found_silent)
      : name_(name_of(address)), found_silent_(std::move(found_silent)) {}

  std::string name() const override { return name_; }
  std::string quote(const std::string& message) const override { return fmt::format("{} says: {}", name_, message); }
  std::string part(Connection& connection) override {
    if (!std::exchange(has_parted_, true)) connection.finish();
    return "closed the connection. See whether gpuvp serve still runs there, and what it printed";
  }

 private:
  std::string name_;
  std::shared_ptr<SharedMemory> found_silent_;  // kept for as long as the socket looks at it
  bool has_parted_ = false;
};

/// Returns 0, or the errno that says why not.
int connect_within(int socket, const addrinfo& place, Time limit, const Patience& patience) {
  constexpr auto check_period = 50ms;
  if (::connect(socket, place.ai_addr, place.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  pollfd outcome{.fd = socket, .events = POLLOUT};
  for (Time waited{}; ::poll(&outcome, 1, check_period / 1ms) <= 0; waited += check_period) {
    if (patience.stop != nullptr && *patience.stop) throw Interrupted();
    if (waited >= limit || *patience.found_silent) return ETIMEDOUT;
  }
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

FileDescriptor connect_to(const ServerAddress& address, const Patience& patience) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* places = nullptr;
  if (const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &places)) {
    throw UnavailableError(fmt::format("{} cannot be found: {}", name_of(address), ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(places, ::freeaddrinfo);
  int count = 0, error = 0;
  for (const addrinfo* place = places; place != nullptr; place = place->ai_next) ++count;
  for (const addrinfo* place = places; place != nullptr; place = place->ai_next) {
    FileDescriptor socket(::socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    error = socket ? connect_within(socket.get(), *place, patience.limit / count, patience) : errno;
    if (error != 0) continue;
    const int on = 1;
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // batches are whole when they are sent
    return socket;
  }
  if (error == ETIMEDOUT) *patience.found_silent = true;
  throw UnavailableError(fmt::format("{} cannot be reached: {}. Start gpuvp serve there, or the SSH tunnel to it",
                                     name_of(address), std::strerror(error)));
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  return ::getentropy(&number, sizeof number) == 0 ? number : ::getpid();
}

}  // namespace

RemoteServer::RemoteServer(ServerAddress address, std::string token)
    : address_(std::move(address)),
      token_(std::move(token)),
      client_(random_number()),
      found_silent_(std::make_shared<SharedMemory>(Bytes{sizeof(std::atomic<bool>)})) {}

std::unique_ptr<Client> RemoteServer::open_session(const std::atomic<bool>* stop) const {
  const Patience patience{stop, protocol::silence_limit, &found_silent_->as<std::atomic<bool>>()};
  return std::make_unique<Client>(connect_to(address_, patience), std::make_unique<ServerPeer>(address_, found_silent_),
                                  patience, protocol::Hello{.token = token_, .client = client_});
}

}  // namespace gpuvp::bridge
