#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <variant>
#include <vector>

#include "models/gpu/abi.h"
#include "models/gpu/device/command_ring.h"
#include "models/gpu/device/dma.h"
#include "models/gpu/device/executor.h"
#include "models/gpu/engine.h"

namespace gpuvp::models {

/// One context's streams. It checks their commands, hands them to the engine, and carries each out when that says so.
class StreamTable {
 public:
  StreamTable(GpuEngine& engine, ContextId context, Executor& executor, ContextDma& host, ContextOwner& owner)
      : engine_(engine), context_(context), executor_(executor), host_(host), owner_(owner) {}

  /// Takes any command that names a stream.
  void accept(const Command& command);

  // These concern the stream's oldest operation.
  KernelCost start_kernel(StreamId id);
  void kernel_moved(StreamId id, bool is_on_sms);
  /// Returns whether it wrote a progress word.
  bool complete(StreamId id);

  /// Tells everyone who waits for a stream, as far as their memory can still be reached, that the context has failed.
  void write_failure();

 private:
  struct Queued {
    std::variant<std::monostate, abi::Launch, abi::Copy, abi::Fill, abi::Record> command;
    std::vector<std::byte> payload;
    Time arrival{};
  };

  struct Stream {
    std::uint64_t progress_address = 0;
    std::uint64_t label = 0;
    std::uint64_t completed = 0;
    std::uint64_t shut_gates = 0;
    std::deque<Queued> queue;
  };

  Stream& stream(std::uint32_t id);
  KernelLaunch oldest_launch(const Stream& stream) const;
  void create(const abi::CreateStream& command);
  void destroy(std::uint32_t id);
  void copy(const Command& command);
  void wait(const abi::Wait& command);
  void submit(std::uint32_t id, const Operation& operation, Queued queued);

  GpuEngine& engine_;
  ContextId context_;
  Executor& executor_;
  ContextDma& host_;
  ContextOwner& owner_;
  std::map<std::uint32_t, Stream> streams_;
  Bytes queued_;
};

}  // namespace gpuvp::models
