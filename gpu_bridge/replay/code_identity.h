#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpu_bridge/backend.h"

namespace gpuvp::bridge::replay {

/// Tells whether two modules hold the same device code.
struct CodeIdentity {
  /// Of its PTX, less what depends on the folder that it was built in and on the lines of its source.
  std::uint64_t digest = 0;
  /// nvcc's release, as "V13.0.88", or empty without PTX. Only digests of one release can be compared.
  std::string compiler;
};

CodeIdentity identify_code(const ModuleImage& image);

/// For each byte of a kernel's arguments, whether its code might read it. The rest are padding and empty classes, which
/// hold whatever the host's stack did.
std::vector<bool> argument_bytes_read(const ModuleImage& image, const KernelInfo& kernel);

}  // namespace gpuvp::bridge::replay
