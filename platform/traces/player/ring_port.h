#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/cpu/cpu.h"
#include "platform/os/gpu_driver.h"
#include "platform/os/operating_system.h"
#include "platform/traces/player/player.h"

namespace gpuvp::platform {

/// Gives a player's calls to GPUs as a program's runtime does: as commands in a ring, and a doorbell write on the bus.
/// Addresses are physical, and kernels are numbered as the replay's operations.
class RingPort final : public PlayerPort {
 public:
  /// `contexts` has one for each of the trace's GPUs. They may repeat.
  RingPort(OperatingSystem& os, const Replay& replay, std::span<const GpuContext> contexts);

  /// The GPU's number for a stream of the trace. Stream 0 would be the legacy default stream.
  static std::uint32_t stream_id(std::uint32_t stream) { return stream + 1; }

  /// Tells each GPU of the commands that it has not heard of yet.
  void ring_doorbells(models::Cpu& cpu);
  GpuDriver::Wait wait_for(const Player::AwaitStream& awaited) const;

 private:
  struct Ring {
    GpuContext context;
    std::uint64_t address = 0;
    std::span<std::byte> bytes;
    std::uint64_t written = 0;
    std::optional<std::uint64_t> rung;  ///< none until its registers are set
    Time latest_call{};
  };

  void submit(Time time, std::uint32_t stream, std::uint32_t operation) override;
  void stream_wait(Time time, std::uint32_t stream, std::uint32_t other, std::uint64_t count) override;
  void set_deadline(Time time, Time due) override;

  template <class Command>
  static void put(Ring& ring, Time time, const Command& command);
  Ring& ring_of(std::uint32_t stream) { return rings_[ring_of_stream_[stream]]; }
  std::uint64_t progress_word(std::uint32_t stream) const { return progress_ + stream * sizeof(std::uint64_t); }

  const Replay& replay_;
  std::vector<Ring> rings_;
  std::vector<std::size_t> ring_of_stream_;
  std::uint64_t progress_ = 0;
};

}  // namespace gpuvp::platform
