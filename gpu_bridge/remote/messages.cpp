#include "gpu_bridge/remote/messages.h"

#include <fmt/core.h>

#include "gpu_bridge/remote/wire.h"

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
  wire(hello.token);
}
void fields(auto& wire, Is<Map> auto& map) { wire(map.address, map.size); }
void fields(auto& wire, Is<Unmap> auto& unmap) { wire(unmap.address); }
void fields(auto& wire, Is<Write> auto& write) { wire(write.to, write.bytes); }
void fields(auto& wire, Is<Read> auto& read) { wire(read.from, read.size); }
void fields(auto& wire, Is<WriteShared> auto& write) { wire(write.to, write.size); }
void fields(auto& wire, Is<ReadShared> auto& read) { wire(read.from, read.size); }
void fields(auto& wire, Is<Copy> auto& copy) { wire(copy.to, copy.from, copy.size); }
void fields(auto& wire, Is<Fill> auto& fill) { wire(fill.to, fill.value, fill.size); }
void fields(auto& wire, Is<Load> auto& load) { wire(load.image.fatbin, load.image.linked_objects, load.variables_at); }
void fields(auto& wire, Is<Dim3> auto& size) { wire(size.x, size.y, size.z); }
void fields(auto& wire, Is<Launch> auto& launch) {
  wire(launch.module, launch.kernel, launch.grid, launch.block, launch.dynamic_shared, launch.arguments,
       launch.watchdog.time, launch.watchdog.instructions_per_block);
}

// Replies.

void fields(auto& wire, Is<Failure> auto& failure) {
  wire(failure.kind, failure.message);
  wire.require(failure.kind <= Failure::Kind::session, "a failure is of an unknown kind");
}
void fields(auto& wire, Is<Welcome> auto& welcome) { wire(welcome.backend, welcome.card); }
void fields(auto& /*wire*/, Is<Done> auto& /*done*/) {}
void fields(auto& wire, Is<Data> auto& data) { wire(data.bytes); }
void fields(auto& wire, Is<KernelParameter> auto& parameter) { wire(parameter.offset, parameter.size); }
void fields(auto& wire, Is<KernelInfo> auto& kernel) {
  wire(kernel.name, kernel.parameters, kernel.registers, kernel.static_shared, kernel.local, kernel.max_threads);
}
void fields(auto& wire, Is<VariableInfo> auto& variable) { wire(variable.name, variable.address, variable.size); }
void fields(auto& wire, Is<ModuleInfo> auto& module) { wire(module.id, module.kernels, module.variables); }
void fields(auto& wire, Is<KernelCounters> auto& counters) {
  KernelCounters::for_each(counters, [&](const auto& /*name*/, auto& counter) { wire(counter); });
}
void fields(auto& wire, Is<MeasuredTime> auto& time) { wire(time.duration, time.card); }
void fields(auto& wire, Is<KernelFault> auto& fault) {
  wire(fault.kind, fault.detail);
  wire.require(fault.kind <= KernelFault::Kind::other, "a fault is of an unknown kind");
}
void fields(auto& wire, Is<LaunchResult> auto& result) {
  wire(result.cost, result.standard_output, result.standard_error, result.fault);
}

namespace {

template <class Message>
Message decode(std::span<const std::byte> body) {
  WireReader reader(body);
  Message message;
  reader(message);
  reader.require(reader.at_end(), "a frame holds more than its message");
  return message;
}

}  // namespace

void encode(const Request& request, std::vector<std::byte>& bytes) { WireWriter{bytes}(request); }
void encode(const Reply& reply, std::vector<std::byte>& bytes) { WireWriter{bytes}(reply); }

Request decode_request(std::span<const std::byte> body) { return decode<Request>(body); }
Reply decode_reply(std::span<const std::byte> body) { return decode<Reply>(body); }

}  // namespace gpuvp::bridge::protocol
