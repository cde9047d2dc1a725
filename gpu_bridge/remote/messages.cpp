#include "gpu_bridge/remote/messages.h"

#include <fmt/core.h>

#include "gpu_bridge/remote/wire.h"

// A new field goes at the end of its record. In a request, its zero must mean what leaving it out meant before.
namespace gpuvp::bridge::protocol {

// Requests.

void fields(auto& wire, Is<Hello> auto& hello) {
  constexpr std::uint64_t expected_signature = 0x6772'6270'7675'7067;  // "gpuvpbrg"
  std::uint64_t signature = expected_signature;
  wire(signature, hello.version);
  wire.require(signature == expected_signature, "this is not gpuvp's bridge protocol");
  // Another version may go on differently, so nothing more is read of it.
  wire.require(hello.version == version,
               fmt::format("the client speaks version {} of the bridge protocol and the server version {}. Use the "
                           "same release of gpuvp on both sides",
                           hello.version, version));
  wire.record(hello.token, hello.client);
}
void fields(auto& wire, Is<Map> auto& map) { wire.record(map.address, map.size); }
void fields(auto& wire, Is<Unmap> auto& unmap) { wire.record(unmap.address); }
void fields(auto& wire, Is<Write> auto& write) { wire.record(write.to); }
void fields(auto& wire, Is<Read> auto& read) { wire.record(read.from, read.size); }
void fields(auto& wire, Is<WriteShared> auto& write) { wire.record(write.to, write.size, write.offset); }
void fields(auto& wire, Is<ReadShared> auto& read) { wire.record(read.from, read.size, read.offset); }
void fields(auto& wire, Is<Copy> auto& copy) { wire.record(copy.to, copy.from, copy.size); }
void fields(auto& wire, Is<Fill> auto& fill) { wire.record(fill.to, fill.value, fill.size); }
void fields(auto& wire, Is<Load> auto& load) {
  wire.record(load.image.fatbin, load.image.linked_objects, load.variables_at);
}
void fields(auto& wire, Is<Dim3> auto& size) { wire(size.x, size.y, size.z); }
void fields(auto& wire, Is<Launch> auto& launch) {
  wire.record(launch.module, launch.kernel, launch.grid, launch.block, launch.dynamic_shared, launch.arguments,
              launch.watchdog.time, launch.watchdog.instructions_per_block, launch.cooperative, launch.checks.races,
              launch.checks.uninitialized, launch.limits.stack, launch.limits.printf_buffer, launch.limits.heap);
}

// Replies.

void fields(auto& wire, Is<Failure> auto& failure) {
  wire.record(failure.kind, failure.message);
  wire.require(failure.kind <= Failure::Kind::session, "a failure is of an unknown kind");
}
void fields(auto& wire, Is<Welcome> auto& welcome) { wire.record(welcome.backend, welcome.card); }
void fields(auto& wire, Is<Done> auto& /*done*/) { wire.record(); }
void fields(auto& wire, Is<Working> auto& /*working*/) { wire.record(); }
void fields(auto& wire, Is<KernelParameter> auto& parameter) { wire(parameter.offset, parameter.size); }
void fields(auto& wire, Is<KernelInfo> auto& kernel) {
  wire.record(kernel.name, kernel.parameters, kernel.registers, kernel.static_shared, kernel.local, kernel.max_threads);
}
void fields(auto& wire, Is<VariableInfo> auto& variable) {
  wire.record(variable.name, variable.address, variable.size);
}
void fields(auto& wire, Is<ModuleInfo> auto& module) { wire.record(module.id, module.kernels, module.variables); }

// Counters go by name, and those that are zero are left out.
void fields(WireWriter& wire, const KernelCounters& counters) {
  std::uint32_t count = 0;
  KernelCounters::for_each(counters, [&](std::string_view /*name*/, std::uint64_t value) { count += value != 0; });
  wire(count);
  KernelCounters::for_each(counters, [&](std::string_view name, std::uint64_t value) {
    if (value != 0) wire(name, value);
  });
}
void fields(WireReader& wire, KernelCounters& counters) {
  std::uint32_t count = 0;
  for (wire(count); count > 0; --count) {
    std::string_view sent_name;
    std::uint64_t value = 0;
    wire(sent_name, value);
    KernelCounters::for_each(counters, [&](std::string_view name, std::uint64_t& counter) {
      if (name == sent_name) counter = value;
    });
  }
}

void fields(auto& wire, Is<MeasuredTime> auto& time) { wire.record(time.duration, time.card); }

static_assert(KernelFault::Kind::other == KernelFault::Kind{7},
              "kinds keep their numbers, so new ones go after `other`");
void fields(WireWriter& wire, const KernelFault& fault) { wire.record(fault.kind, fault.detail); }
void fields(WireReader& wire, KernelFault& fault) {
  wire.record(fault.kind, fault.detail);
  fault.kind = std::min(fault.kind, KernelFault::Kind::other);  // one from a later release
}

void fields(auto& wire, Is<LaunchResult> auto& result) {
  wire.record(result.cost, result.standard_output, result.standard_error, result.fault);
}

namespace {

template <class Message>
Message decode(WireReader reader) {
  Message message;
  reader(message);
  reader.require(reader.at_end(), "a frame holds more than its message");
  return message;
}

template <class Message>
void append_frame(const Message& message, std::size_t payload_size, std::vector<std::byte>& bytes) {
  const std::size_t start = bytes.size();
  bytes.resize(start + sizeof(FrameHeader));
  encode(message, bytes);
  const Bytes size{bytes.size() - start - sizeof(FrameHeader)};
  if (size > frame_limit) {
    bytes.resize(start);
    throw RequestError(fmt::format("a module or a kernel's output takes {}, and the bridge carries at most {}",
                                   to_text(size), to_text(frame_limit)));
  }
  const FrameHeader header{static_cast<std::uint32_t>(size.count), static_cast<std::uint32_t>(payload_size)};
  std::memcpy(&bytes[start], &header, sizeof header);
}

}  // namespace

void encode(const Request& request, std::vector<std::byte>& bytes) { WireWriter{bytes}(request); }
void encode(const Reply& reply, std::vector<std::byte>& bytes) { WireWriter{bytes}(reply); }

// To overlook part of a request would give a wrong result. To overlook part of a reply only tells the user less.
Request decode_request(std::span<const std::byte> bytes) {
  return decode<Request>(WireReader(bytes, WireReader::LaterFields::refuse_unless_zero));
}
Reply decode_reply(std::span<const std::byte> bytes) { return decode<Reply>(WireReader(bytes)); }

Hello decode_hello(std::span<const std::byte> bytes) {
  // A later client may announce more of itself, and learns from the welcome what it can count on.
  auto request = decode<Request>(WireReader(bytes));
  if (!std::holds_alternative<Hello>(request)) throw Violation("a session must start with a hello");
  return std::get<Hello>(std::move(request));
}

void encode_frame(const Request& request, std::size_t payload_size, std::vector<std::byte>& bytes) {
  append_frame(request, payload_size, bytes);
}
void encode_frame(const Reply& reply, std::size_t payload_size, std::vector<std::byte>& bytes) {
  append_frame(reply, payload_size, bytes);
}

void check(FrameHeader header, Bytes limit) {
  const auto hold_to = [](Bytes size, Bytes most, std::string_view what) {
    if (size > most)
      throw Violation(fmt::format("a {} of {} is over the limit of {}", what, to_text(size), to_text(most)));
  };
  hold_to({header.message_size}, limit, "frame");
  hold_to({header.payload_size}, chunk_limit, "payload");
}

}  // namespace gpuvp::bridge::protocol
