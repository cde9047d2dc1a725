#include "platform/native/native_build.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/child_process.h"
#include "base/error.h"
#include "base/files.h"
#include "base/make_rule.h"
#include "base/split.h"

namespace gpuvp::platform {
namespace {

namespace fs = std::filesystem;

/// The PTX that simulated programs have.
constexpr int usual_architecture = 75;

fs::path find_nvcc() {
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:{}", path != nullptr ? path : "", GPUVP_CUDA_BIN_DIR);
  for (const std::string& folder : split_words(folders, ":")) {
    std::error_code unreadable;
    if (const fs::path nvcc = fs::path(folder) / "nvcc"; exists(nvcc, unreadable)) return absolute(nvcc);
  }
  throw InputError("nvcc was not found. Put the CUDA Toolkit's bin folder on the PATH");
}

}  // namespace

std::vector<fs::path> build_natively(const fs::path& source, const fs::path& program, int architecture,
                                     const std::atomic<bool>* stop) {
  const fs::path nvcc = find_nvcc(), toolkit = canonical(nvcc).parent_path().parent_path();
  const fs::path folder = canonical(absolute(source).parent_path()), rule = program.string() + ".inputs";
  const std::string targets =
      fmt::format("arch=compute_{},code=sm_{}", std::min(usual_architecture, architecture), architecture);
  HostCommand command{.words = {nvcc, "-O2", "-lineinfo", "-Xcompiler", "-fopenmp,-pthread", "-gencode", targets},
                      .folder = folder};
  const auto add = [&](std::initializer_list<std::string> words) { command.words.insert(command.words.end(), words); };
  // The observer can stand in only for a shared runtime.
  add({"-cudart", "shared", "-Xlinker", "-rpath", "-Xlinker", toolkit / "lib64"});
  add({"-DcudaThreadSynchronize=cudaDeviceSynchronize", "-DcudaThreadExit=cudaDeviceReset"});
  add({"./" / source.filename(), "-o", absolute(program), "-MMD", "-MF", absolute(rule), "-MT", "program"});
  if (const Finished build = run_to_end(command, stop); build.exit_code != 0)
    throw InputError(fmt::format("{}: it does not compile for this host:\n{}", source.string(), build.output));

  std::vector<fs::path> files;
  for (const fs::path& input : prerequisites(read_file(rule, 16_MiB))) {
    // What the program's own #include lines find has a relative name.
    if (input.is_relative()) files.push_back((folder / input).lexically_normal());
  }
  return files;
}

fs::path support_file(std::string_view name) {
  const fs::path file = executable_folder().parent_path() / "lib" / "gpuvp" / name;
  if (exists(file)) return file;
  throw InputError(
      fmt::format("{} is missing. Install the CUDA Toolkit (12 or newer), and build gpuvp again", file.string()));
}

}  // namespace gpuvp::platform
