#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::platform {

/// A function or a variable of a program, where it is in memory.
struct Symbol {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::string_view mangled;  ///< lasts as long as the program's image

  /// As its author would call it.
  std::string name() const;
};

class Symbols {
 public:
  explicit Symbols(std::vector<Symbol> symbols);

  /// The one that holds `address`, or null.
  const Symbol* find(std::uint64_t address) const;

 private:
  std::vector<Symbol> by_start_;
};

}  // namespace gpuvp::platform
