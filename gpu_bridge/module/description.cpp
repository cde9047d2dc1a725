#include "gpu_bridge/module/description.h"

#include <cstring>
#include <map>

#include "gpu_bridge/module/bounded_bytes.h"
#include "gpu_bridge/module/cubin.h"
#include "gpu_bridge/module/fatbin.h"
#include "gpu_bridge/module/ptx_program.h"

namespace gpuvp::bridge {
namespace {

constexpr std::uint64_t parameter_bytes_limit = 32764;

KernelInfo describe_kernel(const ptx::Program& program, const ptx::Symbol& symbol) {
  const ptx::Function& function = *symbol.function;
  KernelInfo kernel{.name = std::string(function.name), .max_threads = function.max_threads};
  ptx::Layout parameters;
  for (const ptx::Variable& parameter : function.parameters) {
    const std::uint64_t offset = parameters.add(parameter);
    if (parameters.size > parameter_bytes_limit) throw_damaged("kernel " + kernel.name + " has too large parameters");
    kernel.parameters.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(parameter.size)});
  }
  kernel.static_shared = {program.shared_layout(program.reachable_from(symbol)).size};
  for (const ptx::Variable& variable : function.variables) {
    if (variable.space == ptx::Space::local) kernel.local += {variable.size};
  }
  return kernel;
}

ModuleVariable describe_variable(const ptx::Program& program, const ptx::Symbol& symbol) {
  const ptx::Variable& declared = *symbol.variable;
  ModuleVariable variable{.info = {std::string(declared.name), symbol.address, {declared.size}},
                          .is_constant = declared.space == ptx::Space::constant,
                          .object = symbol.unit,
                          .initial_bytes = declared.initial_bytes};
  for (const ptx::AddressInitializer& initializer : declared.initial_addresses) {
    // What is not defined stays null: virtual tables name such functions, as __cxa_pure_virtual.
    const ptx::Symbol* target = program.find(symbol.unit, initializer.symbol);
    if (target == nullptr) continue;
    const std::uint64_t bytes = (target->address + initializer.addend) >> (8 * initializer.first_byte);
    std::memcpy(&variable.initial_bytes[initializer.offset], &bytes, initializer.size);
    if (initializer.first_byte == 0) {
      variable.initial_addresses.push_back(
          {initializer.offset, std::string(initializer.symbol), target->function != nullptr});
    }
  }
  return variable;
}

ModuleDescription describe_machine_code(std::vector<std::string> cubins, DeviceAddress variables_at) {
  ModuleDescription module;
  std::uint64_t used = 0;
  for (std::string& image : cubins) {
    Cubin cubin = read_cubin(std::move(image));
    for (KernelInfo& kernel : cubin.kernels) module.kernels.push_back(std::move(kernel));
    for (CubinVariable& variable : cubin.variables) {
      const DeviceAddress address = variables_at + ptx::reserve_variable_room(used, variable.name, variable.size, 1);
      module.variables.push_back({.info = {variable.name, address, variable.size},
                                  .is_constant = variable.is_constant,
                                  .initial_bytes = std::move(variable.initial_bytes)});
    }
  }
  return module;
}

}  // namespace

ModuleInfo ModuleDescription::info(ModuleId id) const {
  ModuleInfo result{.id = id, .kernels = kernels};
  for (const ModuleVariable& variable : variables) result.variables.push_back(variable.info);
  return result;
}

ModuleDescription describe_module(const ptx::Program& program, std::vector<std::string> cubins) {
  std::map<std::string, KernelInfo> compiled;
  for (std::string& cubin : cubins) {
    for (const KernelInfo& kernel : read_cubin(std::move(cubin)).kernels) compiled.emplace(kernel.name, kernel);
  }
  ModuleDescription module;
  for (const ptx::Symbol* symbol : program.functions()) {
    if (!symbol->function->is_kernel) continue;
    KernelInfo& kernel = module.kernels.emplace_back(describe_kernel(program, *symbol));
    if (const auto found = compiled.find(kernel.name); found != compiled.end()) {
      kernel.registers = found->second.registers;
      kernel.local = found->second.local;
    }
  }
  for (const ptx::Symbol* symbol : program.variables()) module.variables.push_back(describe_variable(program, *symbol));
  return module;
}

ModuleDescription describe_module(const ModuleImage& image, DeviceAddress variables_at) {
  DeviceCode code = unpack(image);
  if (code.ptx.empty()) return describe_machine_code(std::move(code.cubins), variables_at);
  return describe_module(ptx::Program(std::move(code.ptx), variables_at), std::move(code.cubins));
}

}  // namespace gpuvp::bridge
