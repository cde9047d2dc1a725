#include "platform/toolchain/toolchain.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include "platform/toolchain/compiler_call.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;

/// 0 if the headers are not there.
int major_version_of(const fs::path& include_folder) {
  constexpr std::string_view mark = "#define CUDART_VERSION ";
  std::ifstream header(include_folder / "cuda_runtime_api.h");
  for (std::string line; std::getline(header, line);) {
    if (line.starts_with(mark)) return static_cast<int>(std::strtol(&line[mark.size()], nullptr, 10) / 1000);
  }
  return 0;
}

/// Where a Toolkit may be on a machine that gpuvp was not built on.
std::vector<fs::path> usual_compilers(int major_version) {
  std::vector<fs::path> compilers{"/usr/local/cuda/bin/nvcc",
                                  fmt::format("/usr/local/cuda-{}/bin/nvcc", major_version)};
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) compilers.push_back(fs::path(folder) / "nvcc");
  return compilers;
}

std::optional<CudaToolkit> toolkit_of(const fs::path& compiler, int major_version) {
  std::error_code absent;
  const fs::path nvcc = canonical(compiler, absent);
  const fs::path include_folder = nvcc.parent_path().parent_path() / "include";
  if (absent || major_version_of(include_folder) != major_version) return std::nullopt;
  return CudaToolkit{nvcc, include_folder, major_version};
}

/// Our runtime shares structures with the Toolkit's headers, and those change from one major version to the next.
std::optional<CudaToolkit> find_toolkit(const CudaToolkit& built_with) {
  if (const char* root = std::getenv("CUDAToolkit_ROOT")) {
    if (auto named = toolkit_of(fs::path(root) / "bin/nvcc", built_with.major_version)) return named;
  }
  if (exists(built_with.nvcc) && major_version_of(built_with.include_folder) == built_with.major_version)
    return built_with;
  for (const fs::path& compiler : usual_compilers(built_with.major_version)) {
    if (auto found = toolkit_of(compiler, built_with.major_version)) return found;
  }
  return std::nullopt;
}

}  // namespace

Toolchain installed_toolchain(const fs::path& prefix) {
  Toolchain toolchain{.gcc = GPUVP_GUEST_CC,
                      .gxx = GPUVP_GUEST_CXX,
                      .guest_folder = prefix / "lib" / "gpuvp",
                      .runtime_version = GPUVP_CUDA_MAJOR};
  if (toolchain.runtime_version != 0)
    toolchain.cuda = find_toolkit({GPUVP_NVCC, GPUVP_CUDA_INCLUDE_DIR, toolchain.runtime_version});
  return toolchain;
}

std::string Toolchain::how_to_get_cuda() const {
  constexpr std::string_view how =
      "(no GPU and no driver), which gpuvp has not found. Add NVIDIA's package repository from "
      "https://developer.nvidia.com/cuda-downloads, run \"sudo apt-get install cuda-toolkit-";
  if (runtime_version == 0) return fmt::format("the CUDA Toolkit 12 or newer {}13\", and build gpuvp again", how);
  return fmt::format("the CUDA Toolkit {0} {1}{0}\", or name its folder in CUDAToolkit_ROOT", runtime_version, how);
}

int run_compiler(std::span<const std::string> arguments, const Toolchain& toolchain) {
  const CompilerCall call = plan_compiler_call(arguments, toolchain);
  for (const std::string& notice : call.notices) fmt::print(stderr, "gpuvp cc: {}\n", notice);
  return call.run();
}

bool is_source_file(const fs::path& file) {
  const fs::path ending = file.extension();
  return ending == ".c" || ending == ".cc" || ending == ".cpp" || ending == ".cxx" || ending == ".cu";
}

}  // namespace gpuvp::platform
