#include "platform/traces/player/ring_port.h"

#include <algorithm>
#include <cstring>

#include "models/gpu/abi.h"

namespace gpuvp::platform {
namespace {

/// A player has at most two steps in flight, and of each no more than the driver's launch queue holds. So it never
/// has to ask how far the GPU has read.
constexpr Bytes ring_room = 256_KiB;

abi::Direction direction_of(models::CopyDirection direction) {
  if (direction == models::CopyDirection::on_device) return abi::Direction::on_device;
  if (direction == models::CopyDirection::to_peer) return abi::Direction::to_peer;
  return direction == models::CopyDirection::to_device ? abi::Direction::to_device : abi::Direction::to_host;
}

}  // namespace

template <class Command>
void RingPort::put(Ring& ring, Time time, const Command& command) {
  const auto append = [&](std::span<const std::byte> bytes) {
    const std::size_t offset = ring.written % ring.bytes.size();
    const std::size_t before_the_end = std::min(bytes.size(), ring.bytes.size() - offset);
    std::memcpy(&ring.bytes[offset], bytes.data(), before_the_end);
    std::ranges::copy(bytes.subspan(before_the_end), ring.bytes.begin());
    ring.written += bytes.size();
  };
  if (time > ring.latest_call) {
    const abi::HoldUntil hold{.time = time.count()};
    append(std::as_bytes(std::span(&hold, 1)));
    ring.latest_call = time;
  }
  append(std::as_bytes(std::span(&command, 1)));
}

RingPort::RingPort(OperatingSystem& os, const Replay& replay, std::span<const GpuContext> contexts) : replay_(replay) {
  const std::vector<TraceStream>& streams = replay.trace->streams;
  progress_ = os.memory().allocate(streams.size() * sizeof(std::uint64_t)).value();
  for (std::uint32_t stream = 0; stream < streams.size(); ++stream) {
    const GpuContext& context = contexts[streams[stream].gpu];
    ring_of_stream_.push_back(std::ranges::find(rings_, context, &Ring::context) - rings_.begin());
    if (ring_of_stream_.back() == rings_.size()) {
      const std::uint64_t size = ring_room.count + streams.size() * sizeof(abi::CreateStream);
      const std::uint64_t address = os.memory().allocate(size).value();
      rings_.push_back({context, address, os.memory().bytes(address, size)});
    }
    const auto priority = static_cast<std::int16_t>(std::clamp(streams[stream].priority, INT16_MIN, INT16_MAX));
    put(ring_of(stream), {},
        abi::CreateStream{.stream = stream_id(stream),
                          .priority = priority,
                          .blocking = 0,
                          .progress = progress_word(stream),
                          .label = stream});
  }
}

void RingPort::ring_doorbells(models::Cpu& cpu) {
  for (Ring& ring : rings_) {
    if (ring.rung == ring.written) continue;
    const auto write = [&](abi::ContextRegister which, std::uint64_t value) {
      cpu.write_register(ring.context.registers + static_cast<std::uint64_t>(which), value);
    };
    if (!ring.rung) {
      write(abi::ContextRegister::ring_address, ring.address);
      write(abi::ContextRegister::ring_size, ring.bytes.size());
    }
    write(abi::ContextRegister::doorbell, ring.written);
    ring.rung = ring.written;
  }
}

GpuDriver::Wait RingPort::wait_for(const Player::AwaitStream& awaited) const {
  // CUDA spins while it waits, unless a program asks for something else.
  return {progress_word(awaited.stream), awaited.count, driver::WaitMode::spin,
          rings_[ring_of_stream_[awaited.stream]].context};
}

void RingPort::submit(Time time, std::uint32_t stream, std::uint32_t operation) {
  const models::Operation work = replay_.gpu_operation(operation);
  if (const auto* copy = std::get_if<models::CopyOperation>(&work)) {
    put(ring_of(stream), time,
        abi::Copy{.stream = stream_id(stream),
                  .direction = direction_of(copy->direction),
                  .pageable = copy->pageable,
                  .width = copy->size.count,
                  .duration = copy->duration->count()});
  } else if (const auto* fill = std::get_if<models::FillOperation>(&work)) {
    put(ring_of(stream), time,
        abi::Fill{.stream = stream_id(stream), .width = fill->size.count, .duration = fill->duration->count()});
  } else {
    put(ring_of(stream), time, abi::Launch{.stream = stream_id(stream), .kernel = operation});
  }
}

void RingPort::stream_wait(Time time, std::uint32_t stream, std::uint32_t other, std::uint64_t count) {
  put(ring_of(stream), time, abi::Wait{.stream = stream_id(stream), .other = stream_id(other), .count = count});
}

void RingPort::set_deadline(Time time, Time due) {
  for (Ring& ring : rings_) put(ring, time, abi::SetDeadline{.due = due.count()});
}

}  // namespace gpuvp::platform
