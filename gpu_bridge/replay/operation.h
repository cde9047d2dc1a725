#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/replay/block_file.h"
#include "gpu_bridge/replay/code_identity.h"
#include "gpu_bridge/replay/host_shared_memory.h"

/// What a recording keeps of one operation of a stream: enough to know it again, and the answer.
namespace gpuvp::bridge::replay {

/// A copy or a fill. It comes out the same however its bytes were cut into calls.
struct Transfer {
  enum class Kind : std::uint8_t { upload, download, copy, fill };

  Kind kind = Kind::upload;
  DeviceAddress to = 0, from = 0;  ///< of its first byte; 0 on the host's side
  Bytes size;
  std::uint64_t rows = 0;       ///< a digest of where it jumps, if it is pitched
  std::uint32_t content = 0;    ///< the CRC-32 of an upload, or the value of a fill
  std::uint64_t answer_at = 0;  ///< where a download's bytes are in the recording
};

/// Adds up the calls of one Transfer.
class TransferCalls {
 public:
  void write(DeviceAddress to, std::span<const std::byte> bytes);
  void read(DeviceAddress from, Bytes size) { add(Transfer::Kind::download, 0, from, size); }
  void copy(DeviceAddress to, DeviceAddress from, Bytes size) { add(Transfer::Kind::copy, to, from, size); }
  void fill(DeviceAddress to, std::byte value, Bytes size);

  const Transfer& total() const { return total_; }

 private:
  void add(Transfer::Kind kind, DeviceAddress to, DeviceAddress from, Bytes size);

  Transfer total_;
  DeviceAddress next_to_ = 0, next_from_ = 0;
};

/// Bytes of managed or mapped memory that a kernel changed. They are kept as before XOR after, so that kernels which
/// share a counter give the same sum in any order.
struct KernelWrites {
  DeviceAddress address = 0;
  Extent flipped_bits;
};

struct KernelRun {
  std::string name;  ///< as its author would call it
  CodeIdentity module;
  std::uint32_t index = 0;  ///< in its module
  Dim3 grid, block;
  Bytes dynamic_shared;
  std::vector<std::byte> arguments;
  std::vector<HostWrites> host_writes;

  LaunchResult result;
  std::vector<KernelWrites> kernel_writes;
};

/// The back end threw a RequestError.
struct Refusal {
  std::string message;
};

using Operation = std::variant<Transfer, KernelRun, Refusal>;

/// All of a KernelRun but the answer.
KernelRun kernel_run(const Launch& launch, const KernelInfo& kernel, const CodeIdentity& module,
                     const HostSharedMemory& shared);

/// "a copy of 4 KiB to the GPU at 0x5000000000", "kernel blur<<<(32,32),(16,16)>>>"
std::string describe(const Operation& operation);

}  // namespace gpuvp::bridge::replay
