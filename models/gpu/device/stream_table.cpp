#include "models/gpu/device/stream_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace gpuvp::models {
namespace {

// These keep a runaway initiator from filling the host's memory, or overflowing simulated time.
constexpr std::size_t most_streams = 1 << 16;
constexpr Bytes most_queued = 1_GiB;
constexpr Time longest_transfer = 1h;

Bytes area(std::uint64_t width, std::uint64_t height, std::uint64_t least_pitch) {
  if (height > 1 && least_pitch < width) refuse_command("its rows overlap");
  if (height != 0 && width > abi::device_window_end / height) refuse_command("it moves more bytes than a GPU can hold");
  return {width * height};
}

std::optional<Time> known_duration(std::int64_t picoseconds) {
  const Time duration{picoseconds};
  if (duration < Time{} || duration > longest_transfer) refuse_command("its duration is negative or over an hour");
  return duration == Time{} ? std::nullopt : std::optional(duration);
}

CopyDirection engine_direction(abi::Direction direction) {
  switch (direction) {
    case abi::Direction::to_device:
      return CopyDirection::to_device;
    case abi::Direction::to_host:
      return CopyDirection::to_host;
    case abi::Direction::to_peer:
      return CopyDirection::to_peer;
    case abi::Direction::on_device:
      return CopyDirection::on_device;
  }
  refuse_command("a copy has no such direction");
}

}  // namespace

void StreamTable::accept(const Command& command) {
  switch (command.opcode) {
    case abi::Opcode::create_stream:
      return create(command.as<abi::CreateStream>());
    case abi::Opcode::destroy_stream:
      return destroy(command.as<abi::DestroyStream>().stream);
    case abi::Opcode::open_gate: {
      const std::uint32_t id = command.as<abi::OpenGate>().stream;
      if (stream(id).shut_gates == 0) refuse_command(fmt::format("stream {} has no gate to open", id));
      --stream(id).shut_gates;
      return engine_.open_gate(context_, StreamId{id});
    }
    case abi::Opcode::launch: {
      const auto launch = command.as<abi::Launch>();
      const std::span<const std::byte> arguments = command.payload_after(launch);
      return submit(launch.stream, KernelOperation{}, {launch, {arguments.begin(), arguments.end()}});
    }
    case abi::Opcode::copy:
      return copy(command);
    case abi::Opcode::fill: {
      const auto fill = command.as<abi::Fill>();
      if (!std::has_single_bit(fill.element_size) || fill.element_size > sizeof fill.value ||
          fill.width % fill.element_size != 0) {
        refuse_command("a fill's elements must have 1, 2 or 4 bytes, and its rows whole elements");
      }
      return submit(fill.stream,
                    FillOperation{area(fill.width, fill.height, fill.pitch), known_duration(fill.duration)}, {fill});
    }
    case abi::Opcode::record: {
      const auto record = command.as<abi::Record>();
      return submit(record.stream, MarkerOperation{}, {record});
    }
    case abi::Opcode::wait:
      return wait(command.as<abi::Wait>());
    case abi::Opcode::gate: {
      const std::uint32_t id = command.as<abi::Gate>().stream;
      ++stream(id).shut_gates;
      return submit(id, GateOperation{}, {});
    }
    default:
      refuse_command(fmt::format("there is no opcode {:#x}", static_cast<std::uint32_t>(command.opcode)));
  }
}

KernelCost StreamTable::start_kernel(StreamId id) {
  const KernelLaunch launch = oldest_launch(stream(static_cast<std::uint32_t>(id)));
  KernelCost cost = executor_.start_kernel(launch, host_);
  if (launch.command.in_graph != 0) cost.gap = Time{};
  return cost;
}

void StreamTable::kernel_moved(StreamId id, bool is_on_sms) {
  executor_.kernel_moved(oldest_launch(stream(static_cast<std::uint32_t>(id))), is_on_sms);
}

bool StreamTable::complete(StreamId id) {
  Stream& its = stream(static_cast<std::uint32_t>(id));
  const auto& [command, payload, arrival] = its.queue.front();
  if (std::holds_alternative<abi::Launch>(command)) {
    const KernelEffects effects = executor_.finish_kernel(oldest_launch(its), host_);
    if (!effects.standard_output.empty() || !effects.standard_error.empty()) {
      owner_.kernel_printed(effects.standard_output, effects.standard_error);
    }
    if (effects.fault) throw ContextFault(*effects.fault);
  } else if (const auto* copy = std::get_if<abi::Copy>(&command)) {
    executor_.copy(*copy, payload, its.label, host_);
  } else if (const auto* fill = std::get_if<abi::Fill>(&command)) {
    executor_.fill(*fill, its.label);
  } else if (const auto* record = std::get_if<abi::Record>(&command); record != nullptr && record->timestamp != 0) {
    // A record takes as long to reach an idle GPU as a kernel does, so a pair of them does not time that latency.
    const Time time = std::max(engine_.now(), arrival + engine_.description().launch_latency);
    host_.write_value(record->timestamp, time.count());
  }

  queued_ -= {sizeof(Queued) + payload.size()};
  its.queue.pop_front();
  ++its.completed;
  if (its.progress_address != 0) host_.write_value(its.progress_address, its.completed);
  return its.progress_address != 0;
}

void StreamTable::write_failure() {
  for (const auto& [id, its] : streams_) {
    try {
      if (its.progress_address != 0) host_.write_value(its.progress_address, abi::failed_progress);
    } catch (const ContextFault&) {
      continue;  // the context has a fault already
    }
  }
}

StreamTable::Stream& StreamTable::stream(std::uint32_t id) {
  const auto found = streams_.find(id);
  if (found == streams_.end()) refuse_command(fmt::format("there is no stream {}", id));
  return found->second;
}

KernelLaunch StreamTable::oldest_launch(const Stream& stream) const {
  const Queued& oldest = stream.queue.front();
  return {std::get<abi::Launch>(oldest.command), oldest.payload, stream.label, stream.completed, engine_.description()};
}

void StreamTable::create(const abi::CreateStream& command) {
  if (streams_.size() == most_streams) refuse_command(fmt::format("a context has at most {} streams", most_streams));
  if (!streams_.try_emplace(command.stream, Stream{command.progress, command.label}).second) {
    refuse_command(fmt::format("stream {} exists already", command.stream));
  }
  const StreamId id{command.stream};
  if (id != default_stream) engine_.create_stream(context_, id, {command.priority, command.blocking != 0});
}

void StreamTable::destroy(std::uint32_t id) {
  if (StreamId{id} == default_stream || !stream(id).queue.empty()) {
    refuse_command(fmt::format("stream {} cannot be destroyed: it is busy, or the default stream", id));
  }
  streams_.erase(id);
  engine_.destroy_stream(context_, StreamId{id});
}

void StreamTable::copy(const Command& command) {
  const auto copy = command.as<abi::Copy>();
  const std::span<const std::byte> payload = command.payload_after(copy);
  const bool is_one_upload = copy.direction == abi::Direction::to_device && copy.height == 1;
  if (!payload.empty() && !(is_one_upload && payload.size() == copy.width)) {
    refuse_command("a copy's payload must be its one row, and go to the device");
  }
  const CopyOperation operation{engine_direction(copy.direction),
                                area(copy.width, copy.height, std::min(copy.to_pitch, copy.from_pitch)),
                                copy.pageable != 0, known_duration(copy.duration)};
  submit(copy.stream, operation, {copy, {payload.begin(), payload.end()}});
}

void StreamTable::wait(const abi::Wait& command) {
  const Stream& other = stream(command.other);
  if (command.count > other.completed + other.queue.size()) {
    refuse_command(fmt::format("stream {} has not been given {} operations to wait for", command.other, command.count));
  }
  submit(command.stream, WaitOperation{StreamId{command.other}, command.count}, {});
}

void StreamTable::submit(std::uint32_t id, const Operation& operation, Queued queued) {
  queued_ += {sizeof queued + queued.payload.size()};
  if (queued_ > most_queued) refuse_command(fmt::format("over {} of commands are waiting", to_text(most_queued)));
  queued.arrival = engine_.now();
  stream(id).queue.push_back(std::move(queued));
  engine_.submit(context_, StreamId{id}, operation, 0);
}

}  // namespace gpuvp::models
