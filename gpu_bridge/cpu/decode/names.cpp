#include "gpu_bridge/cpu/decode/names.h"

#include <charconv>

namespace gpuvp::bridge::cpu {

Names::Names(const ptx::Function& function) : function_(function) {
  for (const auto* list : {&function.variables, &function.parameters, &function.results}) {
    for (const ptx::Variable& variable : *list) {
      (variable.range != 0 ? ranges_ : variables_).try_emplace({variable.scope, variable.name}, &variable);
    }
  }
  for (const ptx::Label& label : function.labels) {
    labels_.try_emplace({label.scope, label.name}, &label);
    for (const std::string_view target : label.targets) ++mentions_[target];
  }
  for (const ptx::Instruction& instruction : function.instructions) {
    ++mentions_[instruction.guard];
    for (const ptx::Operand& operand : instruction.operands) {
      ++mentions_[operand.name];
      for (const ptx::Operand& element : operand.elements) ++mentions_[element.name];
    }
  }
}

Names::Found Names::variable(ptx::Scope scope, std::string_view name) const {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint32_t index = UINT32_MAX;
  std::from_chars(name.data() + stem.size(), name.data() + name.size(), index);
  for (;; scope = function_.enclosing_scopes[scope]) {
    if (const auto found = variables_.find({scope, name}); found != variables_.end()) return {found->second};
    if (const auto found = ranges_.find({scope, stem}); found != ranges_.end() && index < found->second->range) {
      return {found->second, index};
    }
    if (scope == 0) return {};
  }
}

const ptx::Label* Names::label(ptx::Scope scope, std::string_view name) const {
  for (;; scope = function_.enclosing_scopes[scope]) {
    if (const auto found = labels_.find({scope, name}); found != labels_.end()) return found->second;
    if (scope == 0) return nullptr;
  }
}

unsigned Names::mentions(std::string_view name) const {
  const auto found = mentions_.find(name);
  return found == mentions_.end() ? 0 : found->second;
}

}  // namespace gpuvp::bridge::cpu
