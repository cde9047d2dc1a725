#include "gpu_bridge/kernel_names.h"

#include <fmt/core.h>

#include "base/demangle.h"

namespace gpuvp::bridge {
namespace {

std::string to_text(Dim3 size) {
  if (size.z != 1) return fmt::format("({},{},{})", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("({},{})", size.x, size.y) : std::to_string(size.x);
}

}  // namespace

std::string readable_kernel_name(const std::string& mangled) {
  // With separable compilation, nvcc puts a prefix of its own before the name of a static kernel.
  const std::size_t start = mangled.starts_with("__nv_static_") ? mangled.find("__Z") + 1 : 0;
  return readable_name(std::string_view(mangled).substr(start));
}

std::string describe_launch(std::string_view name, Dim3 grid, Dim3 block) {
  return fmt::format("kernel {}<<<{},{}>>>", name, to_text(grid), to_text(block));
}

}  // namespace gpuvp::bridge
