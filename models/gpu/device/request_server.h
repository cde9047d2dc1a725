#pragma once

#include <cstdint>
#include <map>

#include "models/gpu/abi.h"
#include "models/gpu/description.h"
#include "models/gpu/device/command_ring.h"
#include "models/gpu/device/dma.h"
#include "models/gpu/device/executor.h"
#include "models/gpu/device/memory_account.h"

namespace gpuvp::models {

/// Serves one context's requests: the commands that take effect at once and are answered.
class RequestServer {
 public:
  /// `sms` is how many of the GPU's the context sees.
  RequestServer(const GpuDescription& gpu, std::uint32_t sms, MemoryAccount& memory, Executor& executor,
                ContextDma& host)
      : gpu_(gpu), sms_(sms), memory_(memory), executor_(executor), host_(host) {}

  static bool is_request(abi::Opcode opcode) {
    return opcode >= abi::Opcode::query_properties && opcode <= abi::Opcode::find_variable;
  }

  /// Writes the answer, and returns the status for the caller to write.
  abi::Status serve(const Command& command);
  void unmap_all();

 private:
  struct Mapping {
    std::uint64_t end = 0;
    Bytes charged;
  };

  template <class Answer>
  abi::Status answer(const abi::Reply& reply, const Answer& value);

  abi::QueryProperties::Answer properties() const;
  abi::Status map(const abi::Map& request);
  abi::Status unmap(std::uint64_t address);
  abi::Status load_module(const Command& command);
  abi::Status find_kernel(const Command& command);
  abi::Status find_variable(const Command& command);

  const GpuDescription& gpu_;
  std::uint32_t sms_;
  MemoryAccount& memory_;
  Executor& executor_;
  ContextDma& host_;
  std::map<std::uint64_t, Mapping> mappings_;
};

}  // namespace gpuvp::models
