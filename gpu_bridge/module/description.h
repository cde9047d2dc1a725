#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge {

namespace ptx {
class Program;
}

/// A place in a variable's initial value that holds the address of a variable or of a function.
struct InitialAddress {
  std::uint64_t offset = 0;  ///< in the variable that holds it
  std::string symbol;
  bool is_function = false;
};

struct ModuleVariable {
  VariableInfo info;
  bool is_constant = false;  ///< __constant__
  std::size_t object = 0;    ///< which of DeviceCode::ptx defines it
  /// Its first bytes; the rest are zero. Addresses of variables are final. Those of functions are the `cpu` back end's.
  std::vector<std::byte> initial_bytes;
  std::vector<InitialAddress> initial_addresses;
};

struct ModuleDescription {
  std::vector<KernelInfo> kernels;
  /// By rising address, each aligned to `allocation_alignment`. String literals and virtual tables are among them.
  std::vector<ModuleVariable> variables;

  ModuleInfo info(ModuleId id) const;
};

/// What a module holds, by its PTX, or by its machine code if it has none. Every back end lays variables out by this,
/// so that their addresses agree. Throws a RequestError if the image is damaged or its variables do not fit.
ModuleDescription describe_module(const ModuleImage& image, DeviceAddress variables_at);

/// The same, for a caller that has parsed the image's PTX already. Kernels come in the program's order.
ModuleDescription describe_module(const ptx::Program& program, std::vector<std::string> cubins);

}  // namespace gpuvp::bridge
