#include "models/gpu/device/kernel_names.h"

#include <fmt/core.h>

#include "base/demangle.h"

namespace gpuvp::models {
namespace {

std::string to_text(abi::Dim3 size) {
  if (size.z != 1) return fmt::format("({},{},{})", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("({},{})", size.x, size.y) : std::to_string(size.x);
}

}  // namespace

std::string readable_kernel_name(const std::string& mangled) {
  // With separable compilation, nvcc puts a prefix of its own before the name of a static kernel.
  const std::size_t start = mangled.starts_with("__nv_static_") ? mangled.find("__Z") + 1 : 0;
  return readable_name(std::string_view(mangled).substr(start));
}

std::string describe_launch(std::string_view name, const abi::Launch& launch) {
  return fmt::format("kernel {}<<<{},{}>>>", name, to_text(launch.grid), to_text(launch.block));
}

}  // namespace gpuvp::models
