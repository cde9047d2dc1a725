#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "models/gpu/abi.h"
#include "platform/guest/cuda/driver.h"
#include "platform/guest/cuda/errors.h"
#include "platform/guest/cuda/memory_pool.h"
#include "platform/guest/cuda/ring.h"

namespace gpuvp::guest {

class Context;
class HostTasks;
struct Capture;

/// CUDA's range of stream priorities, on every card since Volta.
inline constexpr int least_priority = 0, greatest_priority = -5;

/// A place in a graph that is being captured.
struct CapturePoint {
  std::shared_ptr<Capture> capture;           ///< null for none
  std::vector<cudaGraphNode_t> dependencies;  ///< of whatever comes next
};

struct Stream {
  Context& context;
  std::uint32_t id = 0;
  std::uint64_t label = 0;
  unsigned flags = cudaStreamDefault;
  int priority = 0;

  std::uint64_t progress = 0;  ///< the GPU writes it
  std::uint64_t submitted = 0;
  std::uint64_t last_launch = 0;  ///< the count of operations that includes its latest kernel
  std::uint64_t last_graph = 0;   ///< likewise for its latest graph
  bool retired = false;           ///< the program has let go of it; it ends with its work
  /// The words that the GPU has yet to write times into, each after its count of operations.
  std::deque<std::pair<std::uint64_t, std::shared_ptr<std::int64_t>>> timestamps;
  std::shared_ptr<HostTasks> host_tasks;
  CapturePoint capturing;
  /// For the branches of the graphs that it launches, by device and number.
  std::map<std::pair<int, std::size_t>, std::shared_ptr<Stream>> side_streams;
  std::uint64_t side_streams_made = 0;

  std::uint64_t completed() const { return __atomic_load_n(&progress, __ATOMIC_ACQUIRE); }
};

/// A point in a stream's work.
struct Mark {
  std::shared_ptr<Stream> stream;
  std::uint64_t count = 0;

  bool reached() const { return stream->completed() >= count; }
};

inline Mark end_of(const std::shared_ptr<Stream>& stream) { return {stream, stream->submitted}; }

/// What the program has chosen for one GPU, until it resets that.
struct DeviceSettings {
  unsigned flags = cudaDeviceScheduleAuto;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  abi::Limits limits;
  /// From cudaLimitDevRuntimeSyncDepth on. Nothing in the simulation is held to these.
  std::array<std::uint64_t, 4> other_limits{2, 2048, 64, 0};
};

/// The process's use of one GPU. The object lasts; the context in the GPU comes with `open` and goes with `close`.
class Context {
 public:
  using Properties = abi::QueryProperties::Answer;

  Context(Driver& driver, int device) : driver_(driver), device_(device) {}

  int device() const { return device_; }
  bool is_open() const { return ring_.has_value(); }
  void open();
  /// Its streams must be idle.
  void close();
  /// Known once the context has been open.
  const std::optional<Properties>& properties() const { return properties_; }
  /// What has made the context fail, or cudaSuccess.
  cudaError_t fault() const;

  DeviceSettings settings;
  std::shared_ptr<MemoryPool> default_pool, chosen_pool;  ///< null until needed
  driver::WaitMode wait_mode() const;

  Ring& ring() { return *ring_; }
  /// Sends a request and waits for the reply. Throws the context's fault, if it has one.
  template <class Request>
  abi::Status request(Request request, void* answer = nullptr, std::span<const std::byte> payload = {}) {
    std::uint64_t status = 0;
    request.reply = {address_of(&status), address_of(answer)};
    ring_->send(request, payload);
    return await_reply(status);
  }

  const std::map<std::uint32_t, std::shared_ptr<Stream>>& streams() const { return streams_; }
  const std::shared_ptr<Stream>& legacy_stream() const { return streams_.begin()->second; }
  std::shared_ptr<Stream> create_stream(unsigned stream_flags, int priority);
  /// The same one each time. Its label follows from `parent`'s, and its priority is the same.
  std::shared_ptr<Stream> side_stream(Stream& parent, std::size_t number);
  static void retire(Stream& stream);
  /// The end of all the work given so far, or only of that which synchronises with the legacy default stream.
  std::vector<Mark> unfinished_work(bool blocking_only) const;

  std::map<std::uint32_t, std::shared_ptr<Stream>> per_thread_streams;  ///< by thread number
  std::optional<Mark> last_plain_transfer;  ///< the end of its latest copy or fill without "Async" in its name

 private:
  abi::Status await_reply(const std::uint64_t& status) const;
  std::uint32_t free_stream_id();
  std::shared_ptr<Stream> add_stream(Stream stream);

  Driver& driver_;
  int device_;
  std::uint32_t times_opened_ = 0;
  std::optional<Ring> ring_;
  std::optional<Properties> properties_;
  std::map<std::uint32_t, std::shared_ptr<Stream>> streams_;  // by id
};

/// Queues an operation, and returns its end.
template <class Command>
Mark send(const std::shared_ptr<Stream>& stream, Command command, std::span<const std::byte> payload = {}) {
  command.stream = stream->id;
  stream->context.ring().send(command, payload);
  return {stream, ++stream->submitted};
}

}  // namespace gpuvp::guest
