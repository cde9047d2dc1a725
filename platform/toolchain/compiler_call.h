#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "platform/toolchain/toolchain.h"

namespace gpuvp::platform {

struct CompilerCall {
  std::vector<std::string> command;
  std::vector<std::string> notices;  ///< what was changed that the user should know of
  /// If set, the compiler runs there, and uses no standard stream but standard error.
  std::filesystem::path aside_in;

  /// Returns the exit code, or 128 plus the signal.
  int run() const;
};

/// The call of nvcc or of the cross compiler that does for the simulated cores what `words` would do natively.
CompilerCall plan_compiler_call(std::span<const std::string> words, const Toolchain& toolchain);

}  // namespace gpuvp::platform
