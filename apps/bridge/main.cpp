// gpuvp-bridge: the process in which one simulated process's kernels run. gpuvp starts it, as one of
//   gpuvp-bridge worker cpu|cuda           for a simulation on this machine
//   gpuvp-bridge session cpu SLOT          for a client of gpuvp serve
//   gpuvp-bridge session cuda SLOT CARD CLIENT

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/cuda/cuda_backend.h"
#include "gpu_bridge/remote/session.h"
#include "gpu_bridge/remote/shared_memory.h"
#include "gpu_bridge/remote/worker_process.h"
#include "gpu_bridge/server/limited_backend.h"

namespace gpuvp::apps {
namespace {

using namespace bridge;

struct Role {
  bool uses_card = false;
  std::optional<std::size_t> slot;  ///< in its client's memory account, if it works for a server
  int card = 0;
  std::uint64_t client = 0;  ///< whose turns on the card it takes
};

std::optional<Role> role_of(const std::vector<std::string>& words) {
  if (words.size() < 2 || (words[1] != "cpu" && words[1] != "cuda")) return std::nullopt;
  const bool uses_card = words[1] == "cuda";
  if (words[0] == "worker" && words.size() == 2) return Role{uses_card, {}, 0, static_cast<std::uint64_t>(::getppid())};
  if (words[0] != "session" || words.size() != (uses_card ? 5 : 3)) return std::nullopt;
  if (!uses_card) return Role{false, std::stoul(words[2])};
  return Role{true, std::stoul(words[2]), std::stoi(words[3]), std::stoull(words[4])};
}

class Worker {
 public:
  explicit Worker(const Role& role) : role_(role) {}

  [[noreturn]] void work() {
    std::signal(SIGINT, SIG_IGN);
    std::thread(&Worker::watch, this, ::getppid()).detach();
    Service service{.backend = [this]() -> Backend& { return backend(); }, .staging = staging_.bytes()};
    if (role_.uses_card) service.spin = 200us;  // the next launch is seldom further off
    if (!role_.slot) {
      // Only the parent has the socket, so no token is asked for.
      service.greet = [this] {
        return role_.uses_card ? protocol::Welcome{"cuda", driver().card()} : protocol::Welcome{"cpu"};
      };
      service.shared_memory = from_parent_.bytes();
    }
    serve_session(FileDescriptor(::dup(worker_socket)), service);
    leave();
  }

 private:
  const cuda::Driver& driver() { return driver_ ? *driver_ : driver_.emplace(role_.card); }

  Backend& backend() {
    if (backend_) return *backend_;
    if (role_.uses_card) {
      card_lock_.emplace(role_.slot ? FileDescriptor(worker_card_lock) : cuda::CardLock::open(driver().card_id()),
                         role_.client, cuda::CardLock::Turns());
      has_context_ = true;
      backend_ = make_cuda_backend(driver(), *card_lock_, (role_.slot ? staging_ : from_parent_).bytes());
    } else {
      backend_ = make_cpu_backend();
    }
    if (role_.slot) {
      backend_ = std::make_unique<LimitedBackend>(std::move(backend_), from_parent_.as<MemoryAccount>(), *role_.slot);
    }
    return *backend_;
  }

  /// Ends this process with its client or its parent, whatever the main thread is in the middle of. The socket alone
  /// would not tell, since a fork of the parent may hold it open; and PR_SET_PDEATHSIG follows a thread, not a process.
  [[noreturn]] void watch(pid_t parent) {
    constexpr int period_milliseconds = 100;
    pollfd hang_up{.fd = worker_socket, .events = POLLRDHUP};
    while (::poll(&hang_up, 1, period_milliseconds) <= 0 && ::getppid() == parent) continue;
    leave();
  }

  [[noreturn]] void leave() {
    // To take a context down is work for the card, which must not fall into another client's kernel.
    if (role_.slot && has_context_) card_lock_->lock();
    std::_Exit(0);  // the driver's exit handlers would wait for an endless kernel
  }

  Role role_;
  SharedMemory from_parent_{FileDescriptor(worker_shared_memory)};  // the buffer pool, or a server's memory account
  SharedMemory staging_{protocol::chunk_limit};
  std::optional<cuda::CardLock> card_lock_;
  std::optional<cuda::Driver> driver_;
  std::atomic<bool> has_context_ = false;
  std::unique_ptr<Backend> backend_;
};

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  try {
    if (const auto role = gpuvp::apps::role_of({argv + 1, argv + argc})) gpuvp::apps::Worker(*role).work();
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpuvp-bridge: {}\n", error.what());
  }
  fmt::print(stderr, "gpuvp-bridge runs kernels for gpuvp, which starts it. See: gpuvp run --help\n");
  return 2;
}
