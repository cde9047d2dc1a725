#include "platform/toolchain/gpu_targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace gpuvp::platform {
namespace {

constexpr int default_architecture = 75;
constexpr int machine_code_architecture = 90;

/// 80 for "sm_80" or "arch=compute_80,code=sm_86"; 0 for "native".
int architecture_in(const std::string& text) {
  const std::size_t digits = text.find_first_of("0123456789");
  return digits == std::string::npos ? 0 : std::atoi(text.c_str() + digits);
}

std::string ptx_and_machine_code(int architecture) {
  return fmt::format("-gencode=arch=compute_{0},code=[compute_{0},sm_{1}]", architecture,
                     std::max(architecture, machine_code_architecture));
}

bool makes_ptx(const std::string& option) {
  const std::size_t code = option.rfind("code=");
  return code == std::string::npos || option.find("compute_", code) != std::string::npos;
}

/// One option for each target that the user named.
std::vector<std::string> requested_targets(std::span<const Argument> arguments) {
  // nvcc takes one -arch, the last, and -code belongs to it.
  std::string arch, code;
  std::vector<std::string> targets;
  for (const Argument& argument : arguments) {
    if (argument.name == "-arch") arch = argument.value;
    if (argument.name == "-code") code += (code.empty() ? "" : ",") + argument.value;
    if (argument.name == "-gencode") targets.push_back("-gencode=" + argument.value);
  }
  if (!arch.empty() && !code.empty()) {
    targets.push_back(fmt::format("-gencode=arch={},code=[{}]", arch, code));
  } else if (!arch.empty() && arch != "native") {  // a simulation has no card of its own to ask
    targets.push_back("-arch=" + arch);
  }
  return targets;
}

}  // namespace

std::vector<std::string> gpu_target_options(std::span<const Argument> arguments, int cuda_major_version,
                                            std::vector<std::string>& notices) {
  const int oldest = cuda_major_version >= 13 ? 75 : 50;
  const auto has = [&](std::string_view name) { return std::ranges::count(arguments, name, &Argument::name) > 0; };
  std::vector<std::string> options;
  const auto add = [&](const std::string& option) {
    if (std::ranges::count(options, option) == 0) options.push_back(option);
  };

  for (const std::string& target : requested_targets(arguments)) {
    const int architecture = architecture_in(target);
    if (architecture != 0 && architecture < oldest) {
      notices.push_back(fmt::format("CUDA {} no longer builds for architecture {}, so it is raised to {}",
                                    cuda_major_version, architecture, default_architecture));
      add(ptx_and_machine_code(default_architecture));
    } else if (target == fmt::format("-arch=compute_{}", architecture) && !has("-ptx")) {
      add(ptx_and_machine_code(architecture));
    } else {
      add(target);
    }
  }

  // nvcc writes a file of device code alone for one target only.
  if (has("-ptx") || has("-cubin")) {
    if (!options.empty() && options.front() != ptx_and_machine_code(default_architecture)) return options;
    return {has("-ptx") ? fmt::format("-arch=compute_{}", default_architecture)
                        : fmt::format("-arch=sm_{}", machine_code_architecture)};
  }
  if (options.empty()) add(ptx_and_machine_code(default_architecture));
  if (std::ranges::none_of(options, makes_ptx)) {
    notices.emplace_back(
        "these options embed no PTX, which the cpu back end needs. Leave out -gencode and -code to get it");
  }
  return options;
}

}  // namespace gpuvp::platform
