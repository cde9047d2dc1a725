#include "gpu_bridge/replay/recording_format.h"

#include "gpu_bridge/remote/wire.h"

namespace gpuvp::bridge::replay {

using protocol::Is;
using protocol::WireReader;
using protocol::WireWriter;

void fields(auto& wire, Is<Extent> auto& extent) { wire(extent.offset, extent.size); }
void fields(auto& wire, Is<HostWrites> auto& writes) { wire(writes.range, writes.digest); }
void fields(auto& wire, Is<KernelWrites> auto& writes) { wire(writes.address, writes.flipped_bits); }
void fields(auto& wire, Is<Refusal> auto& refusal) { wire(refusal.message); }

void fields(auto& wire, Is<Transfer> auto& transfer) {
  wire(transfer.kind, transfer.to, transfer.from, transfer.size, transfer.rows, transfer.content, transfer.answer_at);
  wire.require(transfer.kind <= Transfer::Kind::fill, "a transfer is of an unknown kind");
}

namespace {

/// A launch's result is kept as the frame that a server would send.
void result_field(WireWriter& wire, const LaunchResult& result) {
  std::vector<std::byte> frame;
  protocol::encode(protocol::Reply(result), frame);
  wire(frame);
}

void result_field(WireReader& wire, LaunchResult& result) {
  std::span<const std::byte> frame;
  wire(frame);
  protocol::Reply reply = protocol::decode_reply(frame);
  wire.require(std::holds_alternative<LaunchResult>(reply), "a kernel has no result");
  result = std::get<LaunchResult>(std::move(reply));
}

// The wire's own lists are short, and a long run may use millions of streams.
template <class List, class Put>
void put_list(WireWriter& wire, const List& list, Put put) {
  wire(std::uint64_t{list.size()});
  for (const auto& element : list) put(element);
}

template <class Get>
void get_list(WireReader& wire, Get get) {
  std::uint64_t count = 0;
  wire(count);
  while (count-- > 0) get();
}

template <class T>
T next(WireReader& wire) {
  T value{};
  wire(value);
  return value;
}

}  // namespace

void fields(auto& wire, Is<KernelRun> auto& run) {
  wire(run.name, run.module.digest, run.module.compiler, run.index);
  wire(run.grid.x, run.grid.y, run.grid.z, run.block.x, run.block.y, run.block.z);
  wire(run.dynamic_shared, run.arguments, run.host_writes, run.kernel_writes);
  result_field(wire, run.result);
}

std::vector<std::byte> encode(const Operation& operation) {
  std::vector<std::byte> bytes;
  WireWriter{bytes}(operation);
  return bytes;
}

Operation decode_operation(std::span<const std::byte> bytes) {
  WireReader wire(bytes);
  auto operation = next<Operation>(wire);
  wire.require(wire.at_end(), "an operation is too long");
  return operation;
}

std::vector<std::byte> encode(const Index& index) {
  std::vector<std::byte> bytes;
  WireWriter wire(bytes);
  wire(index.backend, index.card);
  put_list(wire, index.processes, [&](const auto& entry) {
    const auto& [owner, process] = entry;
    wire(owner.tenant, owner.rank);
    put_list(wire, process.streams, [&](const auto& stream) { wire(stream.first, stream.second); });
    put_list(wire, process.passed_ranges, [&](DeviceAddress range) { wire(range); });
    put_list(wire, process.refused_mappings, [&](const auto& mapping) { wire(mapping.first, mapping.second); });
  });
  return bytes;
}

Index decode_index(std::span<const std::byte> bytes) {
  WireReader wire(bytes);
  Index index;
  wire(index.backend, index.card);
  wire.require(index.backend == "cpu" || index.backend == "cuda", "its back end is unknown");
  get_list(wire, [&] {
    ProcessIndex& process = index.processes[{next<std::string>(wire), next<std::uint32_t>(wire)}];
    get_list(wire, [&] { process.streams.insert({next<std::uint64_t>(wire), next<Extent>(wire)}); });
    get_list(wire, [&] { process.passed_ranges.insert(next<DeviceAddress>(wire)); });
    get_list(wire, [&] { process.refused_mappings.insert({next<DeviceAddress>(wire), next<std::uint64_t>(wire)}); });
  });
  wire.require(wire.at_end(), "its index is too long");
  return index;
}

}  // namespace gpuvp::bridge::replay
