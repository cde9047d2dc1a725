#include "platform/toolchain/toolchain.h"

#include <fmt/core.h>

#include "base/files.h"
#include "platform/toolchain/compiler_call.h"

namespace gpuvp::platform {

Toolchain installed_toolchain() {
  Toolchain toolchain{GPUVP_GUEST_CC, GPUVP_GUEST_CXX, executable_folder().parent_path() / "lib" / "gpuvp"};
  if (!exists(toolchain.guest_folder)) toolchain.guest_folder = GPUVP_GUEST_DIR;
#ifdef GPUVP_NVCC
  if (std::filesystem::exists(GPUVP_NVCC)) toolchain.cuda = {GPUVP_NVCC, GPUVP_CUDA_INCLUDE_DIR, GPUVP_CUDA_MAJOR};
#endif
  return toolchain;
}

int run_compiler(std::span<const std::string> arguments, const Toolchain& toolchain) {
  const CompilerCall call = plan_compiler_call(arguments, toolchain);
  for (const std::string& notice : call.notices) fmt::print(stderr, "gpuvp cc: {}\n", notice);
  return call.run();
}

bool is_source_file(const std::filesystem::path& file) {
  const std::filesystem::path ending = file.extension();
  return ending == ".c" || ending == ".cc" || ending == ".cpp" || ending == ".cxx" || ending == ".cu";
}

}  // namespace gpuvp::platform
