#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge {

struct CubinVariable {
  std::string name;
  Bytes size;
  bool is_constant = false;
  std::vector<std::byte> initial_bytes;  ///< with zeros where the driver will put addresses
};

struct Cubin {
  std::vector<KernelInfo> kernels;
  std::vector<CubinVariable> variables;
};

/// Reads the ELF file that ptxas or nvlink wrote. Throws a RequestError if it is damaged.
Cubin read_cubin(std::string image);

}  // namespace gpuvp::bridge
