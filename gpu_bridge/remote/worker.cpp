#include "gpu_bridge/remote/worker.h"

#include <fmt/core.h>

#include "gpu_bridge/remote/shared_memory.h"

namespace gpuvp::bridge {
namespace {

class LocalWorker : public Peer {
 public:
  LocalWorker(const std::filesystem::path& program, std::string_view backend, FileDescriptor socket)
      : backend_(backend), process_(program, {"worker", backend_}, {socket.get(), memory_.descriptor()}) {}

  std::string name() const override { return fmt::format("the {} worker", backend_); }
  std::span<std::byte> shared_memory() const override { return memory_.bytes(); }
  std::string part(Connection& /*connection*/) override { return process_.end(); }

 private:
  std::string backend_;
  SharedMemory memory_{BufferPool::usual_size};
  WorkerProcess process_;
};

}  // namespace

std::unique_ptr<Client> open_worker(const std::filesystem::path& program, std::string_view backend,
                                    const std::atomic<bool>* stop) {
  auto [near_end, far_end] = socket_pair();
  auto worker = std::make_unique<LocalWorker>(program, backend, std::move(far_end));
  // While a card works the cores are free, and after 20 ms the time to wake no longer counts.
  const Patience patience{.stop = stop, .spin = backend == "cuda" ? 20ms : 0ms};
  return std::make_unique<Client>(std::move(near_end), std::move(worker), patience);
}

}  // namespace gpuvp::bridge
