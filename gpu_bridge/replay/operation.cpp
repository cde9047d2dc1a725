#include "gpu_bridge/replay/operation.h"

#include <fmt/core.h>
#include <zlib.h>

#include "base/random.h"
#include "gpu_bridge/kernel_names.h"

namespace gpuvp::bridge::replay {
namespace {

std::string describe_transfer(const Transfer& transfer) {
  const std::string size = fmt::format("{} bytes", transfer.size.count);
  switch (transfer.kind) {
    case Transfer::Kind::upload:
      return fmt::format("a copy of {} to the GPU at {:#x}", size, transfer.to);
    case Transfer::Kind::download:
      return fmt::format("a copy of {} from the GPU at {:#x}", size, transfer.from);
    case Transfer::Kind::copy:
      return fmt::format("a copy of {} on the GPU from {:#x} to {:#x}", size, transfer.from, transfer.to);
    case Transfer::Kind::fill:
      break;
  }
  return fmt::format("a fill of {} at {:#x} with {:#04x}", size, transfer.to, transfer.content);
}

}  // namespace

void TransferCalls::write(DeviceAddress to, std::span<const std::byte> bytes) {
  add(Transfer::Kind::upload, to, 0, {bytes.size()});
  total_.content = ::crc32_z(total_.content, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

void TransferCalls::fill(DeviceAddress to, std::byte value, Bytes size) {
  add(Transfer::Kind::fill, to, 0, size);
  total_.content = static_cast<std::uint32_t>(value);
}

void TransferCalls::add(Transfer::Kind kind, DeviceAddress to, DeviceAddress from, Bytes size) {
  if (total_.size == Bytes{}) {
    total_ = {kind, to, from};
  } else if (to != next_to_ || from != next_from_) {
    total_.rows = stable_hash(fmt::format("{} {} {}", total_.size.count, to, from), total_.rows);
  }
  total_.size += size;
  next_to_ = to == 0 ? 0 : to + size.count;
  next_from_ = from == 0 ? 0 : from + size.count;
}

KernelRun kernel_run(const Launch& launch, const KernelInfo& kernel, const CodeIdentity& module,
                     const HostSharedMemory& shared) {
  return {readable_kernel_name(kernel.name),
          module,
          launch.kernel,
          launch.grid,
          launch.block,
          launch.dynamic_shared,
          launch.arguments,
          shared.host_writes()};
}

std::string describe(const Operation& operation) {
  if (const auto* transfer = std::get_if<Transfer>(&operation)) return describe_transfer(*transfer);
  if (const auto* run = std::get_if<KernelRun>(&operation)) return describe_launch(run->name, run->grid, run->block);
  return "an operation that the back end refused";
}

}  // namespace gpuvp::bridge::replay
