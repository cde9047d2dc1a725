#include "platform/os/process/symbols.h"

#include <algorithm>
#include <tuple>

#include "base/demangle.h"

namespace gpuvp::platform {

std::string Symbol::name() const { return readable_name(mangled); }

Symbols::Symbols(std::vector<Symbol> symbols) : by_start_(std::move(symbols)) {
  // Of glibc's aliases for one function, the shortest is the one that people know.
  std::ranges::sort(by_start_, {}, [](const Symbol& symbol) {
    return std::tuple(symbol.start, symbol.mangled.size(), symbol.mangled);
  });
  const auto aliases = std::ranges::unique(by_start_, {}, &Symbol::start);
  by_start_.erase(aliases.begin(), aliases.end());
}

const Symbol* Symbols::find(std::uint64_t address) const {
  const auto next = std::ranges::upper_bound(by_start_, address, {}, &Symbol::start);
  if (next == by_start_.begin()) return nullptr;
  const Symbol& symbol = *std::prev(next);
  return address - symbol.start < symbol.size ? &symbol : nullptr;
}

}  // namespace gpuvp::platform
