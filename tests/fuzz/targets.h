#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::tests {

/// A parser of bytes that come from outside. It may accept or refuse them, and must do nothing else.
struct FuzzTarget {
  std::string_view name;
  /// False if it refused them.
  bool (*accepts)(std::string_view bytes);
  /// Good input, to start from.
  std::vector<std::string> (*seeds)();
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace gpuvp::tests
