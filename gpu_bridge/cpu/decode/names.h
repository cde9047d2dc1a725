#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "gpu_bridge/module/ptx_syntax.h"

namespace gpuvp::bridge::cpu {

/// What the names in one function's body mean.
class Names {
 public:
  explicit Names(const ptx::Function& function);

  struct Found {
    const ptx::Variable* variable = nullptr;  ///< null if the function declares no such name
    std::uint32_t index = 0;                  ///< the 3 of %r3, if that comes from %r<N>
  };
  Found variable(ptx::Scope scope, std::string_view name) const;
  const ptx::Label* label(ptx::Scope scope, std::string_view name) const;

  /// How often the name is an operand, a guard or a branch target, in any scope.
  unsigned mentions(std::string_view name) const;

 private:
  using Key = std::pair<ptx::Scope, std::string_view>;

  const ptx::Function& function_;
  std::map<Key, const ptx::Variable*> variables_, ranges_;
  std::map<Key, const ptx::Label*> labels_;
  std::unordered_map<std::string_view, unsigned> mentions_;
};

}  // namespace gpuvp::bridge::cpu
