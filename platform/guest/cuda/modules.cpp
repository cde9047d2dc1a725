#include "platform/guest/cuda/modules.h"

#include <algorithm>
#include <cstring>

namespace gpuvp::guest {
namespace {

/// What nvcc hands to __cudaRegisterFatBinary.
struct FatbinWrapper {
  std::uint32_t magic, version;
  const void* fatbin;
  const void* const* linked_objects;  // in version 2; a null ends them
};

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version, header_size;
  std::uint64_t size;
};

struct FatbinEntry {
  std::uint16_t kind, version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t unused[3], architecture;
};
constexpr std::uint16_t ptx_entry = 1;

template <class Layout>
Layout read_at(std::uint64_t address) {
  Layout layout;
  std::memcpy(&layout, pointer_to(address), sizeof layout);
  return layout;
}

abi::Range extent_of(const void* fatbin) {
  const auto header = read_at<FatbinHeader>(address_of(fatbin));
  return {address_of(fatbin), header.header_size + header.size};
}

std::span<const std::byte> bytes_of(const char* name) { return std::as_bytes(std::span(name, std::strlen(name))); }

/// A warp gets its registers in steps of 256, from one of an SM's four files.
std::uint32_t most_threads(const abi::FindKernel::Answer& kernel, const Context::Properties& gpu) {
  const std::uint64_t per_warp = round_up(std::max(kernel.registers, 1U) * 32ULL, 256);
  const auto by_registers = static_cast<std::uint32_t>(gpu.registers_per_sm / 4 / per_warp * 4 * 32);
  return std::min(by_registers, kernel.max_threads != 0 ? kernel.max_threads : abi::most_threads_per_block);
}

}  // namespace

int Module::ptx_architecture() const {
  std::uint32_t oldest = 0;
  for (const auto [start, size] : fatbins) {
    for (std::uint64_t at = start + read_at<FatbinHeader>(start).header_size; at < start + size;) {
      const auto entry = read_at<FatbinEntry>(at);
      if (entry.kind == ptx_entry && (oldest == 0 || entry.architecture < oldest)) oldest = entry.architecture;
      at += entry.header_size + entry.size;
    }
  }
  return static_cast<int>(oldest);
}

Module& Modules::add_module(const void* fatbin_wrapper) {
  const auto& wrapper = *static_cast<const FatbinWrapper*>(fatbin_wrapper);
  Module& module =
      modules_.emplace_back(Module{static_cast<std::uint32_t>(modules_.size()), {extent_of(wrapper.fatbin)}});
  if (wrapper.version == 2 && wrapper.linked_objects != nullptr) {
    for (const void* const* object = wrapper.linked_objects; *object != nullptr; ++object) {
      module.fatbins.push_back(extent_of(*object));
    }
  }
  return module;
}

void Modules::add_kernel(Module& module, const void* host_function, const char* name) {
  Kernel* kernel = &kernels_.emplace_back(Kernel{module, host_function, name});
  kernel_by_address_.emplace(host_function, kernel);
  kernel_by_address_.emplace(kernel, kernel);
}

void Modules::add_variable(Module& module, const void* host_variable, const char* name) {
  variables_.emplace(host_variable, Variable{module, name});
}

Kernel& Modules::kernel(const void* function) {
  const auto found = kernel_by_address_.find(function);
  require(found != kernel_by_address_.end(), cudaErrorInvalidResourceHandle);
  return *found->second;
}

std::uint64_t Modules::load(Context& context, Module& module) {
  // All GPUs share managed variables, and so the one instance of their module.
  const auto found = module.managed_variables.empty() ? module.loaded.find(context.device()) : module.loaded.begin();
  if (found != module.loaded.end()) return found->second.module;

  abi::LoadModule::Answer answer{};
  const abi::Status status = context.request(abi::LoadModule{.variables_at = room_for(context, module)}, &answer,
                                             std::as_bytes(std::span(module.fatbins)));
  require(status != abi::Status::out_of_memory, cudaErrorMemoryAllocation);
  require(status == abi::Status::done, cudaErrorNoKernelImageForDevice);
  module.loaded[context.device()] = answer;
  for (const auto [name, host_pointer] : module.managed_variables) {
    *host_pointer = pointer_to(find_variable(context, answer.module, name, true).address);
  }
  return answer.module;
}

LoadedKernel& Modules::load(Context& context, Kernel& kernel) {
  const std::uint64_t module = load(context, kernel.module);
  LoadedKernel& known = kernel.loaded[context.device()];
  if (known.module == module) return known;

  LoadedKernel found{module};
  constexpr std::size_t usual_parameters = 32;
  found.facts.parameter_count = usual_parameters;
  while (found.parameters.size() < found.facts.parameter_count) {
    found.parameters.resize(found.facts.parameter_count);
    const abi::Range table{address_of(found.parameters.data()), found.parameters.size() * sizeof(abi::Parameter)};
    const abi::Status status =
        context.request(abi::FindKernel{.module = module, .parameters = table}, &found.facts, bytes_of(kernel.name));
    require(status == abi::Status::done, cudaErrorInvalidDeviceFunction);
  }
  found.parameters.resize(found.facts.parameter_count);
  found.most_threads = most_threads(found.facts, *context.properties());
  found.most_dynamic_shared = default_shared_per_block - std::min(default_shared_per_block, found.facts.static_shared);
  return known = std::move(found);
}

abi::Range Modules::load_variable(Context& context, const void* symbol) {
  const Allocation* managed = allocations_.find(address_of(symbol));
  if (managed != nullptr && managed->kind == Allocation::Kind::managed_variable)
    return {managed->address, managed->size};

  const auto found = variables_.find(symbol);
  require(found != variables_.end(), cudaErrorInvalidSymbol);
  Variable& variable = found->second;
  abi::Range& range = variable.loaded[context.device()];
  if (range.address == 0) range = find_variable(context, load(context, variable.module), variable.name, false);
  return range;
}

void Modules::forget(const Context& context) {
  for (Module& module : modules_) {
    std::erase_if(module.loaded, [&](const auto& entry) {
      return entry.first == context.device() && entry.second.variable_bytes > 0;
    });
  }
  for (Kernel& kernel : kernels_) kernel.loaded.erase(context.device());
  for (auto& [symbol, variable] : variables_) variable.loaded.erase(context.device());
}

std::uint64_t Modules::room_for(const Context& context, Module& module) {
  // A place of its own keeps its addresses the same whichever thread uses it first.
  const std::uint64_t place = std::uint64_t{module.number} * driver_.gpu_count() + context.device();
  const bool is_first_time = module.times_loaded[context.device()]++ == 0;
  if (is_first_time && place < Allocations::module_rooms && module.managed_variables.empty()) {
    return Allocations::module_rooms_start + place * abi::module_variable_room;
  }
  return allocations_.take_module_room(!module.managed_variables.empty());
}

abi::Range Modules::find_variable(Context& context, std::uint64_t module, const char* name, bool managed) {
  abi::Range range;
  require(context.request(abi::FindVariable{.module = module}, &range, bytes_of(name)) == abi::Status::done,
          cudaErrorInvalidSymbol);
  allocations_.add_variable(context, range, managed);
  return range;
}

}  // namespace gpuvp::guest
