#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "base/files.h"

namespace gpuvp::platform {

struct CudaToolkit {
  std::filesystem::path nvcc;
  std::filesystem::path include_folder;
  int major_version = 0;
};

/// What builds programs for the simulated cores.
struct Toolchain {
  std::filesystem::path gcc, gxx;
  std::filesystem::path guest_folder;  ///< holds gpuvp's CUDA runtime
  std::optional<CudaToolkit> cuda;
  int runtime_version = 0;  ///< the Toolkit's major version that the runtime was built for; 0 if there is no runtime

  /// Follows "this needs", for when there is no `cuda`.
  std::string how_to_get_cuda() const;
};

/// The compilers, and the libraries under `prefix` that were built for them.
Toolchain installed_toolchain(const std::filesystem::path& prefix = executable_folder().parent_path());

/// `gpuvp cc`. Returns the compiler's exit code. Throws an InputError if the arguments ask for the impossible.
int run_compiler(std::span<const std::string> arguments, const Toolchain& toolchain = installed_toolchain());

/// Whether the name is that of a C, C++ or CUDA source file.
bool is_source_file(const std::filesystem::path& file);

/// The program built from one source file, from the user's cache if nothing that went into it has changed.
/// The compiler writes to standard error. Throws an InputError if it fails, or Interrupted.
std::filesystem::path build_program(const std::filesystem::path& source,
                                    const Toolchain& toolchain = installed_toolchain());

}  // namespace gpuvp::platform
