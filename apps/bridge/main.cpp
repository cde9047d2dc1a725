// gpuvp-bridge: the process in which one simulated process's kernels run. gpuvp starts it.

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "gpu_bridge/cpu/cpu_backend.h"
#include "gpu_bridge/cuda/cuda_backend.h"
#include "gpu_bridge/remote/server.h"
#include "gpu_bridge/remote/shared_memory.h"
#include "gpu_bridge/remote/worker.h"

namespace gpuvp::apps {
namespace {

using namespace bridge;

/// This machine's card, or its cores. Only the parent has the socket, so no token is asked for.
class LocalService : public Service {
 public:
  LocalService(bool use_card, std::span<std::byte> shared_memory)
      : use_card_(use_card), shared_memory_(shared_memory) {}

  protocol::Welcome greet(const protocol::Hello& /*hello*/) override {
    if (!use_card_) return {.backend = "cpu"};
    return {.backend = "cuda", .card = driver_.emplace().card()};
  }

  Backend& backend() override {
    if (!backend_) backend_ = use_card_ ? make_cuda_backend(*driver_, shared_memory_) : make_cpu_backend();
    return *backend_;
  }

 private:
  bool use_card_;
  std::span<std::byte> shared_memory_;
  std::optional<cuda::Driver> driver_;
  std::unique_ptr<Backend> backend_;
};

/// Ends this process with its parent, whatever the main thread is in the middle of. The socket alone would not
/// tell, since a fork of the parent may hold it open; and PR_SET_PDEATHSIG follows a thread, not a process.
[[noreturn]] void end_with_parent(pid_t parent) {
  constexpr int period_milliseconds = 100;
  pollfd hang_up{.fd = worker_socket, .events = POLLRDHUP};
  while (::poll(&hang_up, 1, period_milliseconds) <= 0 && ::getppid() == parent) continue;
  std::_Exit(0);
}

[[noreturn]] void work(bool use_card) {
  std::signal(SIGINT, SIG_IGN);
  const SharedMemory memory{FileDescriptor(worker_shared_memory)};
  Connection connection{FileDescriptor(::dup(worker_socket))};
  std::thread(end_with_parent, ::getppid()).detach();
  LocalService service(use_card, memory.bytes());
  serve(connection, service, memory.bytes());
  std::_Exit(0);  // the driver's exit handlers would wait for an endless kernel
}

}  // namespace
}  // namespace gpuvp::apps

int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  try {
    if (arguments.size() == 2 && arguments[0] == "worker" && (arguments[1] == "cpu" || arguments[1] == "cuda")) {
      gpuvp::apps::work(arguments[1] == "cuda");
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpuvp-bridge: {}\n", error.what());
  }
  fmt::print(stderr, "gpuvp-bridge runs kernels for gpuvp, which starts it. See: gpuvp run --help\n");
  return 2;
}
