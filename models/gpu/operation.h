#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "base/units.h"
#include "models/gpu/kernel_cost.h"

namespace gpuvp::models {

/// Counts up from 0 on each GPU, and is never used again.
enum class ContextId : std::uint32_t {};

/// Chosen by the context's owner. 0 is the legacy default stream, which always exists.
enum class StreamId : std::uint32_t {};
inline constexpr StreamId default_stream{0};

struct StreamOptions {
  int priority = 0;      ///< as in CUDA: lower goes first
  bool blocking = true;  ///< whether it synchronises with the legacy default stream
};

enum class CopyDirection : std::uint8_t { to_device, to_host, on_device, to_peer };

/// The client gives the cost, once the kernel's dependencies are met.
struct KernelOperation {};

struct CopyOperation {
  CopyDirection direction = CopyDirection::to_device;
  Bytes size;
  bool pageable = false;
  std::optional<Time> duration;  ///< as recorded alone; otherwise the description's rates decide
};

struct FillOperation {
  Bytes size;
  std::optional<Time> duration;
};

/// Takes no time. It completes when all before it has, as the record of an event does.
struct MarkerOperation {};

/// Holds its stream until `count` operations of `stream`, in the same context, have completed. They must all have been
/// submitted, so an event is a stream and a count. A stream that is gone has completed everything.
struct WaitOperation {
  StreamId stream{};
  std::uint64_t count = 0;
};

/// Holds its stream until the host calls `GpuEngine::open_gate`, as a host callback does.
struct GateOperation {};

using Operation =
    std::variant<KernelOperation, CopyOperation, FillOperation, MarkerOperation, WaitOperation, GateOperation>;

/// The owner of a context. Each operation gets one call when its dependencies are met and one when it completes, in
/// its stream's order, with the tag that it was submitted with. `GpuEngine::now` is the time of the call.
/// A client may read the engine during a call, but not change it.
class GpuClient {
 public:
  virtual ~GpuClient() = default;

  /// The time to execute the kernel.
  virtual KernelCost kernel_ready(StreamId stream, std::uint64_t tag) = 0;
  /// An open-ended kernel has come on to the SMs, or has been preempted.
  virtual void kernel_moved(StreamId /*stream*/, bool /*is_on_sms*/) {}
  /// For every operation but a kernel.
  virtual void operation_ready(StreamId /*stream*/, std::uint64_t /*tag*/) {}
  virtual void operation_completed(StreamId stream, std::uint64_t tag) = 0;
};

}  // namespace gpuvp::models
