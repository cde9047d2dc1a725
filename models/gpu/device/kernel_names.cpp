#include "models/gpu/device/kernel_names.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <cstdlib>
#include <memory>

namespace gpuvp::models {
namespace {

std::string_view without_parameters(std::string_view signature) {
  int depth = 0;
  for (std::size_t at = signature.size(); signature.ends_with(')') && at-- > 0;) {
    if (signature[at] == ')') ++depth;
    if (signature[at] == '(' && --depth == 0) return signature.substr(0, at);
  }
  return signature;
}

std::string to_text(abi::Dim3 size) {
  if (size.z != 1) return fmt::format("({},{},{})", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("({},{})", size.x, size.y) : std::to_string(size.x);
}

}  // namespace

std::string readable_kernel_name(const std::string& mangled) {
  // With separable compilation, nvcc puts a prefix of its own before the name of a static kernel.
  const std::size_t start = mangled.starts_with("__nv_static_") ? mangled.find("__Z") + 1 : 0;
  if (mangled.compare(start, 2, "_Z") != 0) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      __cxxabiv1::__cxa_demangle(mangled.c_str() + start, nullptr, nullptr, nullptr), &std::free);
  if (!demangled) return mangled;

  std::string_view name = without_parameters(demangled.get());
  for (const std::string_view noise : {"void ", "(anonymous namespace)::"}) {
    if (name.starts_with(noise)) name.remove_prefix(noise.size());
  }
  return std::string(name);
}

std::string describe_launch(std::string_view name, const abi::Launch& launch) {
  return fmt::format("kernel {}<<<{},{}>>>", name, to_text(launch.grid), to_text(launch.block));
}

}  // namespace gpuvp::models
