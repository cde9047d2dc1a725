#include "platform/toolchain/gpu_targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace gpuvp::platform {
namespace {

constexpr int default_architecture = 75;
constexpr int machine_code_architecture = 90;

struct Architecture {
  int number = 0;
  std::string suffix;  ///< "a" in sm_90a

  auto operator<=>(const Architecture&) const = default;
};

/// 80 for "sm_80" or "arch=compute_80,code=sm_86"; the default for "native" or "all".
Architecture architecture_in(const std::string& text) {
  const std::size_t digits = text.find_first_of("0123456789");
  if (digits == std::string::npos) return {default_architecture};
  const std::size_t end = text.find_first_not_of("0123456789", digits);
  const bool has_suffix = end != std::string::npos && (text[end] == 'a' || text[end] == 'f');
  return {std::atoi(text.substr(digits, 4).c_str()), has_suffix ? text.substr(end, 1) : ""};
}

Architecture oldest_requested(std::span<const Argument> arguments) {
  std::vector<Architecture> requested;
  std::optional<Architecture> last_arch;  // nvcc takes only that one
  for (const Argument& argument : arguments) {
    if (argument.name == "-arch") last_arch = architecture_in(argument.value);
    if (argument.name == "-gencode") requested.push_back(architecture_in(argument.value));
  }
  if (last_arch) requested.push_back(*last_arch);
  return requested.empty() ? Architecture{default_architecture} : *std::ranges::min_element(requested);
}

}  // namespace

std::string gpu_target_option(std::span<const Argument> arguments, int cuda_major_version,
                              std::vector<std::string>& notices) {
  Architecture target = oldest_requested(arguments);
  if (target.number < (cuda_major_version >= 13 ? 75 : 50)) {
    notices.push_back(fmt::format("CUDA {} no longer builds for architecture {}, so it is raised to {}",
                                  cuda_major_version, target.number, default_architecture));
    target = {default_architecture};
  }
  const std::string ptx = fmt::format("compute_{}{}", target.number, target.suffix);
  const std::string code = fmt::format("sm_{}{}", std::max(target.number, machine_code_architecture), target.suffix);

  // nvcc writes a file of device code alone for one target only.
  const auto has = [&](std::string_view name) { return std::ranges::count(arguments, name, &Argument::name) > 0; };
  if (has("-ptx")) return "-arch=" + ptx;
  if (has("-cubin")) return fmt::format("-gencode=arch={},code={}", ptx, code);
  return fmt::format("-gencode=arch={0},code=[{0},{1}]", ptx, code);
}

}  // namespace gpuvp::platform
