#include "gpu_bridge/module/ptx_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "gpu_bridge/module/ptx_parser.h"

namespace gpuvp::bridge::ptx {
namespace {

bool is_dynamic_shared(const Variable& variable) { return variable.space == Space::shared && variable.size == 0; }

/// A call through a pointer names a prototype or a list of targets after its arguments.
bool is_indirect_call(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  const auto is_name = [](const Operand& operand) { return operand.kind == Operand::Kind::name; };
  return instruction.opcode.starts_with("call") && std::ranges::count_if(operands, is_name) > 1;
}

}  // namespace

std::uint64_t Layout::add(const Variable& variable) {
  const auto [place, is_new] = offsets.try_emplace(&variable, round_up(size, variable.alignment));
  if (is_new) size = place->second + variable.size;
  return place->second;
}

std::uint64_t reserve_variable_room(std::uint64_t& used, std::string_view name, Bytes size, std::uint64_t alignment) {
  const std::uint64_t offset = round_up(used, std::max(alignment, allocation_alignment));
  if (size > module_variable_room || offset + size.count > module_variable_room.count) {
    throw RequestError(fmt::format(
        "variable {} ({}) does not fit: one module's device variables may take {} together. Use cudaMalloc for it",
        name, to_text(size), to_text(module_variable_room)));
  }
  used = offset + std::max<std::uint64_t>(size.count, 1);
  return offset;
}

Program::Program(std::vector<std::string> texts, DeviceAddress variables_at)
    : unit_names_(texts.size()), variables_at_(variables_at) {
  for (std::string& text : texts) units_.push_back(parse(std::move(text)));
  define_all(false);
  define_all(true);  // a weak definition counts only if there is no other
}

void Program::define_all(bool weak) {
  for (std::size_t unit = 0; unit < units_.size(); ++unit) {
    for (const Variable& variable : units_[unit].variables) {
      if ((variable.linkage == Linkage::weak) != weak) continue;
      const Linkage linkage = is_dynamic_shared(variable) ? Linkage::internal : variable.linkage;
      if (Symbol* symbol = define(unit, variable.name, linkage)) {
        symbol->variable = &variable;
        place_variable(*symbol);
      }
    }
    for (const Function& function : units_[unit].functions) {
      if ((function.linkage == Linkage::weak) != weak) continue;
      if (Symbol* symbol = define(unit, function.name, function.linkage)) {
        symbol->function = &function;
        symbol->address = first_function_address + functions_.size();
        functions_.push_back(symbol);
      }
    }
  }
}

Symbol* Program::define(std::size_t unit, std::string_view name, Linkage linkage) {
  Names& names = linkage == Linkage::internal ? unit_names_[unit] : visible_names_;
  if (linkage == Linkage::external || names.contains(name)) return nullptr;
  Symbol& symbol = symbols_.emplace_back(Symbol{.unit = unit});
  names[name] = &symbol;
  return &symbol;
}

void Program::place_variable(Symbol& symbol) {
  const Variable& variable = *symbol.variable;
  if (variable.space != Space::global && variable.space != Space::constant) return;
  symbol.address =
      variables_at_ + reserve_variable_room(variables_size_, variable.name, {variable.size}, variable.alignment);
  variables_.push_back(&symbol);
}

const Symbol* Program::find(std::size_t unit, std::string_view name) const {
  const auto& aliases = units_[unit].aliases;
  if (const auto alias = aliases.find(name); alias != aliases.end()) name = alias->second;
  for (const Names* names : {&unit_names_[unit], &visible_names_}) {
    if (const auto found = names->find(name); found != names->end()) return found->second;
  }
  return nullptr;
}

template <class Visit>
void Program::for_each_reference(const Symbol& function, Visit visit) const {
  for (const Instruction& instruction : function.function->instructions) {
    for (const Operand& operand : instruction.operands) {
      if (operand.name.empty() || operand.name.starts_with('%')) continue;
      if (const Symbol* symbol = find(function.unit, operand.name)) visit(*symbol);
    }
  }
}

std::vector<const Symbol*> Program::reachable_from(const Symbol& kernel) const {
  std::vector<const Symbol*> reached = {&kernel};
  std::unordered_set<const Symbol*> seen;
  const auto reach = [&](const Symbol& symbol) {
    const bool is_callable = symbol.function != nullptr && !symbol.function->is_kernel;
    if (is_callable && seen.insert(&symbol).second) reached.push_back(&symbol);
  };
  bool calls_pointers = false;
  for (std::size_t next = 0; next < reached.size();) {
    const Symbol& function = *reached[next++];
    for_each_reference(function, reach);
    if (!calls_pointers && std::ranges::any_of(function.function->instructions, is_indirect_call)) {
      calls_pointers = true;
      for (const Symbol* other : functions_) reach(*other);
    }
  }
  return reached;
}

Layout Program::shared_layout(std::span<const Symbol* const> functions) const {
  Layout layout;
  std::vector<const Variable*> dynamic;
  std::uint64_t dynamic_alignment = 16;
  const auto add = [&](const Variable* variable) {
    if (variable == nullptr || variable->space != Space::shared) return;
    if (is_dynamic_shared(*variable)) {
      dynamic.push_back(variable);
      dynamic_alignment = std::max<std::uint64_t>(dynamic_alignment, variable->alignment);
    } else {
      layout.add(*variable);
    }
  };
  for (const Symbol* function : functions) {
    for (const Variable& variable : function->function->variables) add(&variable);
    for_each_reference(*function, [&](const Symbol& symbol) { add(symbol.variable); });
  }
  if (!dynamic.empty()) layout.size = round_up(layout.size, dynamic_alignment);
  for (const Variable* variable : dynamic) layout.offsets[variable] = layout.size;
  return layout;
}

}  // namespace gpuvp::bridge::ptx
