#include "gpu_bridge/cuda/loaded_module.h"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <memory>

#include "gpu_bridge/cuda/pin_variables.h"
#include "gpu_bridge/module/fatbin.h"

namespace gpuvp::bridge::cuda {
namespace {

/// The driver's compiler and linker.
class Jit {
 public:
  explicit Jit(const Driver& driver) : driver_(driver) {}

  /// `image` is a fatbin, a cubin or PTX text.
  Module load(const void* image) {
    Module module = nullptr;
    check(driver_.load_module(&module, image, options_.size(), options_.data(), fresh_values()));
    return module;
  }

  Module link(std::span<const std::string> objects) {
    Linker linker = nullptr;
    check(driver_.create_linker(options_.size(), options_.data(), fresh_values(), &linker));
    const std::unique_ptr<OpaqueLinker, Status (*)(Linker)> owner(linker, driver_.destroy_linker);
    for (const std::string& ptx : objects) {
      check(driver_.add_to_link(linker, JitInput::ptx, ptx.c_str(), ptx.size() + 1, "object", 0, nullptr, nullptr));
    }
    void* cubin = nullptr;
    std::size_t size = 0;
    check(driver_.complete_link(linker, &cubin, &size));
    return load(cubin);
  }

 private:
  /// The driver overwrites the log's size with how much of it was used.
  void** fresh_values() {
    values_ = {log_.data(), reinterpret_cast<void*>(log_.size() - 1)};
    return values_.data();
  }

  void check(Status status) const {
    if (status == Status::success) return;
    std::string message = fmt::format("the real GPU ({}) cannot load the program's kernels: {}", driver_.card(),
                                      driver_.describe(status));
    if (status == Status::no_binary_for_gpu) message += ". Build it with PTX: gpuvp cc -arch=compute_75";
    if (status == Status::unsupported_ptx_version) message += ". Update the NVIDIA driver, or use an older Toolkit";
    if (log_[0] != '\0') message += fmt::format("\n{}", log_.data());
    throw RequestError(message);
  }

  const Driver& driver_;
  std::array<char, 4096> log_{};
  std::array<JitOption, 2> options_ = {JitOption::error_log, JitOption::error_log_size};
  std::array<void*, 2> values_{};
};

Module load_code(const Driver& driver, const ModuleImage& image, const DeviceCode& code,
                 std::span<const ModuleVariable> variables) {
  std::vector<std::string> objects;
  for (const std::string& ptx : code.ptx)
    objects.push_back(pin_variables(ptx, variables_to_pin(variables, objects.size())));

  Jit jit(driver);
  if (!objects.empty() && !image.linked_objects.empty()) return jit.link(objects);
  // The program's own machine code is what it would run natively, so it is taken wherever it will do.
  if (objects.empty() || (objects == code.ptx && !code.cubins.empty())) return jit.load(image.fatbin.data());
  return jit.load(objects.front().c_str());
}

}  // namespace

LoadedModule::LoadedModule(const Driver& driver, const ModuleImage& image, ModuleDescription description)
    : driver_(&driver), description_(std::move(description)) {
  if (description_.kernels.empty() && description_.variables.empty()) return;
  const DeviceCode code = unpack(image);
  has_ptx_ = !code.ptx.empty();
  module_ = load_code(driver, image, code, description_.variables);

  for (const KernelInfo& kernel : description_.kernels) {
    const Status status = driver.get_function(&functions_.emplace_back(), module_, kernel.name.c_str());
    if (status != Status::not_found) driver.check(status, "load the kernel " + kernel.name);
  }
  for (const ModuleVariable& variable : description_.variables) {
    if (is_compilers_own(variable.info.name) || (has_ptx_ && !variable.is_constant)) continue;
    if (const auto place = find(variable)) {
      mirrors_.push_back({variable.info.address, *place, variable.info.size, !variable.is_constant});
    }
  }
}

Function LoadedModule::function(std::size_t kernel) const {
  if (functions_[kernel] == nullptr)
    throw RequestError("the code that the driver chose for this card lacks the kernel");
  return functions_[kernel];
}

void LoadedModule::initialize_variables() const {
  if (!has_ptx_) {
    for (const Mirror& mirror : mirrors_) copy(mirror.home, mirror.copy, mirror.size);
    return;
  }
  for (const ModuleVariable& variable : description_.variables) {
    const std::vector<std::byte>& bytes = variable.initial_bytes;
    if (bytes.empty()) continue;
    driver_->check(driver_->copy_to_device(variable.info.address, bytes.data(), bytes.size()), "set a variable");
    set_function_addresses(variable);
  }
}

/// Only the driver knows where functions are, so their addresses come from its copy of the variable.
void LoadedModule::set_function_addresses(const ModuleVariable& variable) const {
  for (const InitialAddress& pointer : variable.initial_addresses) {
    if (!pointer.is_function) continue;
    if (const auto place = find(variable)) {
      copy(variable.info.address + pointer.offset, *place + pointer.offset, {sizeof(Address)});
    } else if (!is_compilers_own(variable.info.name)) {
      throw RequestError(
          fmt::format("the GPU's linker dropped {}, which holds the address of the function {}. Build "
                      "without -rdc, or use --backend cpu",
                      variable.info.name, pointer.symbol));
    }
  }
}

void LoadedModule::before_launch(const KernelInfo& kernel, std::span<std::byte> arguments) const {
  for (const Mirror& mirror : mirrors_) {
    copy(mirror.copy, mirror.home, mirror.size);
    if (!mirror.writable) continue;
    for (const KernelParameter& parameter : kernel.parameters) {
      Address pointer = 0;
      if (parameter.size != sizeof pointer) continue;
      std::memcpy(&pointer, &arguments[parameter.offset], sizeof pointer);
      if (pointer - mirror.home >= mirror.size.count) continue;
      pointer += mirror.copy - mirror.home;
      std::memcpy(&arguments[parameter.offset], &pointer, sizeof pointer);
    }
  }
}

void LoadedModule::after_launch() const {
  for (const Mirror& mirror : mirrors_) {
    if (mirror.writable) copy(mirror.home, mirror.copy, mirror.size);
  }
}

std::optional<Address> LoadedModule::find(const ModuleVariable& variable) const {
  Address place = 0;
  std::size_t size = 0;
  const Status status = driver_->get_variable(&place, &size, module_, variable.info.name.c_str());
  if (status == Status::not_found) return std::nullopt;
  driver_->check(status, "find the variable " + variable.info.name);
  return place;
}

void LoadedModule::copy(Address to, Address from, Bytes size) const {
  driver_->check(driver_->copy_on_device(to, from, size.count), "copy a variable");
}

}  // namespace gpuvp::bridge::cuda
