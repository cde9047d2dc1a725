#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "platform/traces/collective.h"

namespace gpuvp::platform {

/// A card that a trace was taken on. What the file does not say is empty or zero.
struct TraceGpu {
  std::string name;
  std::uint32_t sms = 0;
  Bytes memory;
  std::uint32_t compute_major = 0;
  std::uint32_t compute_minor = 0;
  std::uint32_t threads_per_sm = 0;
  std::uint32_t registers_per_sm = 0;
  Bytes shared_memory_per_sm;
};

/// Streams depend on each other only through the calls of a step: there is no default-stream rule left to apply.
struct TraceStream {
  std::uint32_t gpu = 0;      ///< in Trace::gpus
  std::uint32_t number = 0;   ///< as the profiler shows it
  std::int32_t priority = 0;  ///< as in CUDA: 0 is the default, and lower goes first
};

/// A kernel, a copy or a memset, as it ran on the card.
struct TraceOperation {
  enum class Kind : std::uint8_t { kernel, copy, memset };
  enum class Direction : std::uint8_t { to_device, to_host, within_device, between_devices };

  Time start{};  ///< from the start of the step that submitted it; it may end after that step does
  Time duration{};
  std::uint32_t name = 0;    ///< in Trace::names
  std::uint32_t stream = 0;  ///< in Trace::streams
  Kind kind = Kind::kernel;

  // Of a copy.
  Direction direction = Direction::within_device;
  bool pageable = false;  ///< the host's side is not pinned

  // Of a kernel. Each is zero where the file does not say.
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers_per_thread = 0;

  Bytes bytes;  ///< what a copy or a memset writes; a kernel's shared memory per block
};

/// A CUDA call that submits work or waits for it. All other calls are part of the time between these.
struct TraceCall {
  enum class Kind : std::uint8_t {
    submit,              ///< puts `operation` on `stream`
    graph_launch,        ///< only takes time: the graph's nodes and edges follow it as calls that are `in_graph`
    record_event,        ///< records `event` on `stream`
    wait_event,          ///< makes `stream` wait for `event`
    synchronize_stream,  ///< the host waits for `stream`
    synchronize_event,   ///< the host waits for `event`
    synchronize_device,  ///< the host waits for the GPU of `stream`
  };

  Time start{};                 ///< from the start of its step
  Time duration{};              ///< with any wait for the GPU; zero for a call that the reader supplied
  std::uint32_t thread = 0;     ///< below Trace::threads
  std::uint32_t stream = 0;     ///< in Trace::streams
  std::uint32_t operation = 0;  ///< in TraceStep::operations
  std::uint32_t event = 0;      ///< below TraceStep::events
  Kind kind = Kind::submit;
  bool blocking = false;  ///< a copy that holds the host until it is done: a synchronous one, or one of pageable memory
  bool in_graph = false;
};

/// One iteration of the workload. It stands alone: each of its events is recorded once in it, before any wait.
struct TraceStep {
  Time duration{};  ///< on the host, up to the start of the next step
  /// The calls of all threads, by start. Made in this order they cannot deadlock, and every stream gets its operations
  /// in the order in which it ran them. Calls of different threads may overlap.
  std::vector<TraceCall> calls;
  std::vector<TraceOperation> operations;  ///< in the order of their calls
  std::uint32_t events = 0;
};

/// What a whole file holds, whether it is replayed or not.
struct TraceContents {
  enum class Cut : std::uint8_t { at_marks, at_synchronizations, none };

  std::string format;
  std::uint64_t kernels = 0;
  Time kernel_time{};
  std::uint64_t copies = 0;
  std::uint64_t memsets = 0;
  std::uint64_t graph_launches = 0;
  std::uint32_t gpus = 0;       ///< that did work
  std::uint32_t processes = 0;  ///< that gave them work
  std::uint32_t ranks = 1;      ///< those of the processes that are replayed
  std::uint64_t steps = 0;      ///< with the warm-up step
  Cut cut = Cut::none;
  std::map<std::string, std::uint64_t> unusable_events;  ///< by reason
};

/// What one process asked of its GPUs, from any profiler.
struct Trace {
  std::vector<TraceGpu> gpus;  ///< those that it used; at least one
  std::vector<TraceStream> streams;
  std::vector<std::string> names;
  std::uint32_t threads = 0;
  std::vector<TraceStep> steps;  ///< those to replay, so without the warm-up; at least one, and each has an operation

  std::optional<Bytes> gpu_memory;  ///< the most that it held on one GPU, if the profiler followed memory

  bool one_rank_of_many = false;
  std::optional<std::uint32_t> rank, world_size;  ///< if the file says
  std::vector<TraceGroup> groups;
  std::vector<TraceCollective> collectives;  ///< of the steps, by operation

  TraceContents contents;
  /// What a user should know before trusting a replay: unusable events, guessed waits, one rank of many.
  std::vector<std::string> notices;
};

/// Among the notices of one rank's trace. It does not apply once the other ranks are replayed too.
inline constexpr std::string_view lone_rank_notice =
    "it is one rank of a multi-GPU job. Replayed alone, its NCCL kernels keep their recorded times, which include "
    "waiting for the other ranks. Give the tenant a file for each rank, or ranks: N for N ranks like this one";

/// Reads a PyTorch profiler trace, plain or gzipped, or an Nsight Systems SQLite export. The content tells which.
/// Throws an InputError that names the file, the cause and the way to a usable one.
/// An export has a rank for each GPU's busiest process, in the order of the GPUs. Those with collectives have the same
/// number of steps.
std::vector<Trace> read_traces(const std::filesystem::path& path);
/// The first of those.
Trace read_trace(const std::filesystem::path& path);

}  // namespace gpuvp::platform
