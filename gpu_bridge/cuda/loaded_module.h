#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gpu_bridge/backend.h"
#include "gpu_bridge/cuda/driver.h"
#include "gpu_bridge/module/description.h"

namespace gpuvp::bridge::cuda {

/// A module on the card. Its variables' home is the device window, at the addresses in its description.
///
/// The driver has its own place for each. Code is rewritten to use the home instead, where that is possible; for
/// __constant__ variables, and in a module without PTX, the driver's place is kept as a mirror of the home.
class LoadedModule {
 public:
  /// Throws a RequestError if the driver refuses the code.
  LoadedModule(const Driver& driver, const ModuleImage& image, ModuleDescription description);

  const ModuleDescription& description() const { return description_; }
  Function function(std::size_t kernel) const;

  /// Call it once, when the homes are mapped.
  void initialize_variables() const;
  /// Brings the mirrors up to date, and points `arguments` at those that the kernel may write.
  void before_launch(const KernelInfo& kernel, std::span<std::byte> arguments) const;
  void after_launch() const;

 private:
  struct Mirror {
    DeviceAddress home = 0;
    Address copy = 0;
    Bytes size;
    bool writable = false;
  };

  /// The driver's place for a variable. The linker may have dropped one that no code uses.
  std::optional<Address> find(const ModuleVariable& variable) const;
  void set_function_addresses(const ModuleVariable& variable) const;
  void copy(Address to, Address from, Bytes size) const;

  const Driver* driver_;
  ModuleDescription description_;
  bool has_ptx_ = false;
  Module module_ = nullptr;
  std::vector<Function> functions_;
  std::vector<Mirror> mirrors_;
};

}  // namespace gpuvp::bridge::cuda
