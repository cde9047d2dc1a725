#include "models/gpu/device/backend_executor.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu_bridge/kernel_names.h"
#include "models/gpu/device/command_ring.h"
#include "models/gpu/timing/estimate.h"

namespace gpuvp::models {
namespace {

constexpr Bytes copy_chunk = 4_MiB;

abi::Fault fault_of(bridge::KernelFault::Kind kind) {
  using Kind = bridge::KernelFault::Kind;
  switch (kind) {
    case Kind::illegal_address:
      return abi::Fault::illegal_address;
    case Kind::misaligned_address:
      return abi::Fault::misaligned_address;
    case Kind::trap:
      return abi::Fault::trap;
    case Kind::assertion:
      return abi::Fault::assertion;
    case Kind::watchdog:
      return abi::Fault::watchdog;
    case Kind::unsupported:
      return abi::Fault::unsupported;
    case Kind::failed_check:
    case Kind::other:
      break;
  }
  return abi::Fault::launch_failure;
}

bridge::Dim3 to_bridge(abi::Dim3 size) { return {size.x, size.y, size.z}; }

std::string describe(const bridge::KernelInfo& info, const abi::Launch& command) {
  return bridge::describe_launch(bridge::readable_kernel_name(info.name), to_bridge(command.grid),
                                 to_bridge(command.block));
}

/// A back end fills with one byte. Any other pattern is written once, and then doubled.
void fill_row(bridge::Backend& backend, std::uint64_t to, const abi::Fill& command) {
  const std::span<const std::byte> element = std::as_bytes(std::span(&command.value, 1)).first(command.element_size);
  if (std::ranges::count(element, element[0]) == std::ssize(element))
    return backend.fill(to, element[0], {command.width});
  backend.write(to, element);
  for (std::uint64_t done = element.size(); done < command.width; done *= 2) {
    backend.copy(to + done, to, {std::min(done, command.width - done)});
  }
}

KernelShape checked_shape(const bridge::KernelInfo& info, const KernelLaunch& launch) {
  const auto within = [](abi::Dim3 size, abi::Dim3 most) {
    return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;  // zero wraps round
  };
  const abi::Launch& command = launch.command;
  const std::uint64_t threads = to_bridge(command.block).volume();
  const KernelShape shape{to_bridge(command.grid).volume(), static_cast<std::uint32_t>(threads), info.registers,
                          info.static_shared + Bytes{command.dynamic_shared}};
  if (!within(command.grid, abi::largest_grid) || !within(command.block, abi::largest_block) ||
      threads > abi::most_threads_per_block || command.dynamic_shared > launch.gpu.shared_per_sm.count ||
      resident_blocks(launch.gpu, shape) == 0) {
    refuse_command(fmt::format("{} does not fit the GPU", describe(info, command)));
  }
  if (!info.parameters.empty() &&
      launch.arguments.size() < info.parameters.back().offset + info.parameters.back().size) {
    refuse_command(fmt::format("{} lacks arguments", describe(info, command)));
  }
  return shape;
}

}  // namespace

template <class Work>
void BackendExecutor::as_operation(std::uint64_t stream_label, Work work) {
  try {
    backend().begin_operation(stream_label);
    work();
    backend_->end_operation();
  } catch (const bridge::Divergence& divergence) {
    throw ContextFault(abi::Fault::backend_refused, divergence.what());
  }
}

/// A back end may refuse an address, or find only now that the real card has no memory left.
template <class Transfer>
void BackendExecutor::for_each_row(std::uint64_t stream_label, std::uint64_t width, std::uint64_t height,
                                   Transfer transfer) {
  if (width == 0 || height == 0) return;
  try {
    as_operation(stream_label, [&] {
      for (std::uint64_t row = 0; row < height; ++row) transfer(row);
    });
  } catch (const bridge::RequestError& error) {
    throw ContextFault(abi::Fault::launch_failure, fmt::format("a copy or a fill failed: {}", error.what()));
  }
}

BackendExecutor::BackendExecutor(Options options) : options_(std::move(options)) {}

void BackendExecutor::close_session() {
  backend_.reset();
  mirrored_ = {};
  running_.clear();
  if (!ruin_) ruin_.emplace(abi::Fault::backend_lost, "the process's session with its back end has ended");
}

template <class Access>
bool BackendExecutor::for_debugger(Access access) {
  try {
    if (backend_) access(*backend_);
    return backend_ != nullptr;
  } catch (const Error&) {
    return false;
  }
}

bool BackendExecutor::peek(std::uint64_t address, std::span<std::byte> bytes) {
  return for_debugger([&](bridge::Backend& session) { session.read(address, bytes); });
}

bool BackendExecutor::poke(std::uint64_t address, std::span<const std::byte> bytes) {
  // A session may put a write off, and then a refusal would hit the program's next call.
  std::vector<std::byte> before(bytes.size());
  return peek(address, before) && for_debugger([&](bridge::Backend& session) { session.write(address, bytes); });
}

KernelCost BackendExecutor::start_kernel(const KernelLaunch& launch, HostMemory& host) {
  if (launch.command.kernel >= kernels_.size()) refuse_command("it launches a kernel that was never looked up");
  const Kernel& kernel = kernels_[launch.command.kernel];
  KernelCost cost{
      .name = kernel.name, .duration = launch.gpu.empty_kernel, .shape = checked_shape(kernel.info, launch)};
  if (fault_is_on_its_way()) return cost;

  Running running = execute(kernel, launch, cost, host);
  if (options_.review_cost) options_.review_cost({launch.stream_label, launch.index, kernel.name}, cost);
  cost.name = kernel.name;
  running.cost = cost;
  running_.insert_or_assign({launch.stream_label, launch.index}, std::move(running));
  return cost;
}

BackendExecutor::Running BackendExecutor::execute(const Kernel& kernel, const KernelLaunch& launch, KernelCost& cost,
                                                  HostMemory& host) {
  const abi::Launch& command = launch.command;
  const auto fault = [&](abi::Fault kind, std::string_view detail) {
    return ContextFault(kind, fmt::format("{}, {}", describe(kernel.info, command), detail));
  };
  bridge::LaunchResult result;
  MirroredMemory::Changes changes;
  try {
    as_operation(launch.stream_label, [&] {
      std::vector<MirroredMemory::Changes*> in_flight;
      for (auto& [key, other] : running_) {
        if (!other.changes.empty()) in_flight.push_back(&other.changes);
      }
      mirrored_.upload(in_flight, backend(), host);
      result = backend().launch({kernel.module,
                                 kernel.index,
                                 to_bridge(command.grid),
                                 to_bridge(command.block),
                                 Bytes{command.dynamic_shared},
                                 {launch.arguments.begin(), launch.arguments.end()},
                                 options_.watchdog,
                                 command.cooperative != 0,
                                 options_.checks,
                                 {{command.limits.stack}, {command.limits.printf_buffer}, {command.limits.heap}}});
      if (!result.fault) changes = mirrored_.collect(in_flight, backend());
    });
  } catch (const bridge::RequestError& error) {
    throw fault(abi::Fault::launch_failure, error.what());
  }

  Running running{{std::move(result.standard_output), std::move(result.standard_error)}, std::move(changes)};
  if (const auto* measured = std::get_if<bridge::MeasuredTime>(&result.cost)) {
    cost.duration = measured->duration;
    cost.kind = kernel.kind;
    cost.source = CostSource::measured;
  } else {
    const auto& counters = std::get<bridge::KernelCounters>(result.cost);
    const KernelEstimate estimate = estimate_kernel(counters, cost.shape, launch.gpu);
    cost.duration = estimate.duration;
    cost.dram_traffic = estimate.dram_traffic;
    if (!result.fault) running.profile = profile_launch(counters, estimate);
  }
  if (result.fault) running.effects.fault = ruin_ = fault(fault_of(result.fault->kind), result.fault->detail);
  return running;
}

KernelEffects BackendExecutor::finish_kernel(const KernelLaunch& launch, HostMemory& host) {
  auto entry = running_.extract({launch.stream_label, launch.index});
  if (!entry) return {};
  Running& running = entry.mapped();
  MirroredMemory::merge(running.changes, host);

  auto total = totals_.find(running.cost.name);
  if (total == totals_.end()) total = totals_.emplace(running.cost.name, KernelTotal{}).first;
  KernelTotal& sum = total->second;
  ++sum.launches;
  sum.time_alone += running.cost.duration;
  sum.source = running.cost.source;
  if (running.profile) (sum.profile ? *sum.profile : sum.profile.emplace()).add(*running.profile);
  return std::move(running.effects);
}

void BackendExecutor::copy(const abi::Copy& command, std::span<const std::byte> payload, std::uint64_t stream_label,
                           HostMemory& host) {
  if (fault_is_on_its_way() && command.direction != abi::Direction::to_host) return;
  for_each_row(stream_label, command.width, command.height, [&](std::uint64_t row) {
    const std::uint64_t to = command.to + row * command.to_pitch, from = command.from + row * command.from_pitch;
    if (!payload.empty()) return backend().write(to, payload);
    if (command.direction == abi::Direction::on_device || command.direction == abi::Direction::to_peer) {
      return backend().copy(to, from, {command.width});
    }
    buffer_.resize(std::max(buffer_.size(), std::min(copy_chunk.count, command.width)));
    for (std::uint64_t done = 0; done < command.width; done += copy_chunk.count) {
      const std::span<std::byte> chunk(buffer_.data(), std::min(copy_chunk.count, command.width - done));
      if (command.direction == abi::Direction::to_device) {
        host.read(from + done, chunk);
        backend().write(to + done, chunk);
      } else {
        backend().read(from + done, chunk);
        host.write(to + done, chunk);
      }
    }
  });
}

void BackendExecutor::fill(const abi::Fill& command, std::uint64_t stream_label) {
  if (fault_is_on_its_way()) return;
  for_each_row(stream_label, command.width, command.height,
               [&](std::uint64_t row) { fill_row(backend(), command.to + row * command.pitch, command); });
}

abi::Status BackendExecutor::map(const abi::Map& command, HostMemory& host) {
  if (fault_is_on_its_way()) return abi::Status::done;
  const bool is_variable = variable_addresses_.contains(command.range.address);
  if (is_variable && command.host == 0) return abi::Status::invalid;
  try {
    if (!is_variable) backend().map(command.range.address, {command.range.size});
    // Only changed pages go up, so zeros that the host stores would otherwise pass for never written.
    if (!is_variable && command.host != 0 && options_.checks.uninitialized) {
      backend().fill(command.range.address, std::byte{0}, {command.range.size});
    }
  } catch (const bridge::RequestError&) {
    return abi::Status::out_of_memory;
  }
  if (command.host != 0) mirrored_.add(command, is_variable, backend(), host);
  return abi::Status::done;
}

void BackendExecutor::unmap(std::uint64_t address) {
  mirrored_.remove(address);
  if (!ruin_ && !variable_addresses_.contains(address)) backend().unmap(address);
}

std::optional<abi::LoadModule::Answer> BackendExecutor::load(const bridge::ModuleImage& image,
                                                             std::uint64_t variables_at) {
  try {
    modules_.push_back(backend().load(image, variables_at));
  } catch (const bridge::RequestError& error) {
    throw ContextFault(abi::Fault::backend_refused, error.what());
  }
  abi::LoadModule::Answer answer{.module = modules_.size() - 1};
  for (const bridge::VariableInfo& variable : modules_.back().variables) {
    answer.variable_bytes += variable.size.count;
    variable_addresses_.insert(variable.address);
  }
  return answer;
}

std::optional<KernelEntry> BackendExecutor::find_kernel(std::uint64_t module, std::string_view name) {
  if (module >= modules_.size()) return {};
  const std::vector<bridge::KernelInfo>& infos = modules_[module].kernels;
  const auto info = std::ranges::find(infos, name, &bridge::KernelInfo::name);
  if (info == infos.end()) return {};

  auto kernel = std::ranges::find(kernels_, &*info, [](const Kernel& known) { return &known.info; });
  if (kernel == kernels_.end()) {
    kernels_.push_back({*info, modules_[module].id, static_cast<std::uint32_t>(info - infos.begin()),
                        bridge::readable_kernel_name(info->name), classify_kernel(info->name)});
    kernel = std::prev(kernels_.end());
  }
  KernelEntry entry{{static_cast<std::uint32_t>(kernel - kernels_.begin()),
                     static_cast<std::uint32_t>(info->parameters.size()), info->registers, info->max_threads,
                     info->static_shared.count, info->local.count}};
  for (const auto [offset, size] : info->parameters) {
    entry.parameters.push_back({static_cast<std::uint16_t>(offset), static_cast<std::uint16_t>(size)});
  }
  return entry;
}

std::optional<abi::Range> BackendExecutor::find_variable(std::uint64_t module, std::string_view name) {
  if (module >= modules_.size()) return {};
  const auto variable = std::ranges::find(modules_[module].variables, name, &bridge::VariableInfo::name);
  if (variable == modules_[module].variables.end()) return {};
  return abi::Range{variable->address, variable->size.count};
}

bridge::Backend& BackendExecutor::backend() {
  if (ruin_) throw ContextFault(*ruin_);
  if (!backend_) backend_ = options_.open_session();
  return *backend_;
}

/// A faulting kernel ruins the session when it executes, but the program must not learn of that before it completes.
bool BackendExecutor::fault_is_on_its_way() const {
  return ruin_ &&
         std::ranges::any_of(running_, [](const auto& entry) { return entry.second.effects.fault.has_value(); });
}

}  // namespace gpuvp::models
