#include "base/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace gpuvp {
namespace {

std::string_view without_parameters(std::string_view signature) {
  std::string_view call = signature.substr(0, signature.rfind(" [clone "));
  if (call.ends_with(") const")) call.remove_suffix(std::string_view(" const").size());
  int depth = 0;
  for (std::size_t at = call.size(); call.ends_with(')') && at-- > 0;) {
    if (call[at] == ')') ++depth;
    if (call[at] == '(' && --depth == 0) return call.substr(0, at);
  }
  return signature;
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  std::string mangled(symbol);
  if (!mangled.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      __cxxabiv1::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!demangled) return mangled;

  std::string_view name = without_parameters(demangled.get());
  for (const std::string_view noise : {"void ", "(anonymous namespace)::"}) {
    if (name.starts_with(noise)) name.remove_prefix(noise.size());
  }
  return std::string(name);
}

}  // namespace gpuvp
