#include "models/gpu/device/request_server.h"

#include <algorithm>
#include <cmath>

#include "gpu_bridge/backend.h"

namespace gpuvp::models {
namespace {

using abi::Status;

static_assert(abi::device_window_start == bridge::device_window_start &&
              abi::device_window_end == bridge::device_window_end &&
              abi::module_variable_room == bridge::module_variable_room.count);

constexpr Bytes largest_module = 1_GiB;

bool fits_the_window(abi::Range range) {
  return range.size > 0 && range.address % bridge::allocation_alignment == 0 &&
         range.address >= abi::device_window_start && range.address < abi::device_window_end &&
         range.size <= abi::device_window_end - range.address;
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::uint64_t kilohertz(Frequency frequency) { return std::llround(frequency.hertz / 1e3); }

}  // namespace

template <class Answer>
Status RequestServer::answer(const abi::Reply& reply, const Answer& value) {
  host_.write_value(reply.answer, value);
  return Status::done;
}

Status RequestServer::serve(const Command& command) {
  switch (command.opcode) {
    case abi::Opcode::query_properties:
      return answer(command.as<abi::QueryProperties>().reply, properties());
    case abi::Opcode::query_memory:
      return answer(command.as<abi::QueryMemory>().reply,
                    abi::QueryMemory::Answer{memory_.available().count, memory_.total().count});
    case abi::Opcode::query_occupancy: {
      const auto query = command.as<abi::QueryOccupancy>();
      const KernelShape shape{1, query.threads_per_block, query.registers_per_thread, {query.shared_per_block}};
      if (shape.registers_per_thread > gpu_.registers_per_sm) return Status::invalid;
      return answer(query.reply, abi::QueryOccupancy::Answer{resident_blocks(gpu_, shape)});
    }
    case abi::Opcode::map:
      return map(command.as<abi::Map>());
    case abi::Opcode::unmap:
      return unmap(command.as<abi::Unmap>().address);
    case abi::Opcode::load_module:
      return load_module(command);
    case abi::Opcode::find_kernel:
      return find_kernel(command);
    case abi::Opcode::find_variable:
      return find_variable(command);
    default:
      return Status::invalid;
  }
}

void RequestServer::unmap_all() {
  while (!mappings_.empty()) unmap(mappings_.begin()->first);
}

abi::QueryProperties::Answer RequestServer::properties() const {
  abi::QueryProperties::Answer properties{
      .compute_major = gpu_.compute_major,
      .compute_minor = gpu_.compute_minor,
      .sms = sms_,
      .threads_per_sm = gpu_.threads_per_sm,
      .blocks_per_sm = gpu_.blocks_per_sm,
      .registers_per_sm = gpu_.registers_per_sm,
      .shared_per_sm = gpu_.shared_per_sm.count,
      .shared_reserved_per_block = gpu_.shared_reserved_per_block.count,
      .clock_khz = kilohertz(gpu_.clock),
      .memory_clock_khz = kilohertz(gpu_.memory_clock),
      .memory_bus_bits = gpu_.memory_bus_bits,
      .memory = memory_.total().count,
      .l2_cache = gpu_.l2_cache.count,
      .copy_engines = gpu_.copy_engines,
      .single_to_double_ratio = static_cast<std::uint64_t>(std::llround(gpu_.fp32_teraflops / gpu_.fp64_teraflops)),
      .launch_call = gpu_.launch_call.count(),
      // On an H100 a copy, a fill or a timed record costs the host 1.0 to 1.5 us, and a launch 3.5.
      .queue_call = gpu_.launch_call.count() / 3,
      .sync_call = gpu_.sync_call.count(),
      .malloc_call = gpu_.malloc_call.count(),
  };
  gpu_.product.copy(properties.name, sizeof properties.name - 1);
  return properties;
}

Status RequestServer::map(const abi::Map& request) {
  const auto [address, size] = request.range;
  if (!fits_the_window(request.range)) return Status::invalid;
  const auto after = mappings_.lower_bound(address + size);
  if (after != mappings_.begin() && std::prev(after)->second.end > address) return Status::invalid;

  const Bytes charged{request.host == 0 ? size : 0};
  if (!memory_.allocate(charged)) return Status::out_of_memory;
  const Status status = executor_.map(request, host_);
  if (status == Status::done) {
    mappings_[address] = {address + size, charged};
  } else {
    memory_.release(charged);
  }
  return status;
}

Status RequestServer::unmap(std::uint64_t address) {
  const auto mapping = mappings_.extract(address);
  if (!mapping) return Status::not_found;
  memory_.release(mapping.mapped().charged);
  executor_.unmap(address);
  return Status::done;
}

Status RequestServer::load_module(const Command& command) {
  const auto request = command.as<abi::LoadModule>();
  const std::span<const std::byte> payload = command.payload_after(request);
  if (payload.empty() || payload.size() % sizeof(abi::Range) != 0 ||
      !fits_the_window({request.variables_at, abi::module_variable_room})) {
    return Status::invalid;
  }

  bridge::ModuleImage image;
  std::uint64_t room = largest_module.count;
  for (std::size_t at = 0; at < payload.size(); at += sizeof(abi::Range)) {
    const auto part = Command{.bytes = payload.subspan(at)}.as<abi::Range>();
    if (part.size > room) return Status::invalid;
    room -= part.size;
    std::vector<std::byte>& bytes = at == 0 ? image.fatbin : image.linked_objects.emplace_back();
    bytes.resize(part.size);
    host_.read(part.address, bytes);
  }

  const std::optional<abi::LoadModule::Answer> loaded = executor_.load(image, request.variables_at);
  if (!loaded) return Status::invalid;
  return memory_.allocate({loaded->variable_bytes}) ? answer(request.reply, *loaded) : Status::out_of_memory;
}

Status RequestServer::find_kernel(const Command& command) {
  const auto request = command.as<abi::FindKernel>();
  const auto kernel = executor_.find_kernel(request.module, as_text(command.payload_after(request)));
  if (!kernel) return Status::not_found;
  const std::span<const std::byte> parameters = std::as_bytes(std::span(kernel->parameters));
  host_.write(request.parameters.address, parameters.first(std::min(parameters.size(), request.parameters.size)));
  return answer(request.reply, kernel->answer);
}

Status RequestServer::find_variable(const Command& command) {
  const auto request = command.as<abi::FindVariable>();
  const auto variable = executor_.find_variable(request.module, as_text(command.payload_after(request)));
  return variable ? answer(request.reply, *variable) : Status::not_found;
}

}  // namespace gpuvp::models
