#include "gpu_bridge/cpu/counting/listing.h"

#include <algorithm>
#include <unordered_map>

#include "gpu_bridge/cpu/decode/names.h"

namespace gpuvp::bridge::cpu::counting {
namespace {

using ptx::Operand;
using RegisterNumbers = std::unordered_map<std::string_view, u32>;

constexpr u32 widest_alignment = 16;

template <class Visit>
void for_each_modifier(std::string_view opcode, Visit visit) {
  for (std::size_t dot = opcode.find('.'); dot != std::string_view::npos;) {
    const std::size_t next = opcode.find('.', dot + 1);
    visit(opcode.substr(dot + 1, next - dot - 1));
    dot = next;
  }
}

template <class Visit>
void for_each_name(const Operand& operand, Visit visit) {
  if (!operand.name.empty()) visit(operand.name);
  for (const Operand& element : operand.elements) {
    if (!element.name.empty()) visit(element.name);
  }
}

Statement read_opcode(const ptx::Instruction& instruction) {
  Statement statement{.source = &instruction, .name = instruction.opcode.substr(0, instruction.opcode.find('.'))};
  bool has_type = false;
  for_each_modifier(instruction.opcode, [&](std::string_view modifier) {
    if (const auto space = ptx::space_named(modifier.substr(0, modifier.find(':')))) statement.space = *space;
    if (const auto type = ptx::type_named(modifier)) {
      statement.last_type = *type;
      if (!has_type) statement.type = *type;
      has_type = true;
    }
  });
  return statement;
}

bool has_output(const Statement& statement) {
  const std::vector<Operand>& operands = statement.source->operands;
  if (operands.empty() || operands.front().kind == Operand::Kind::address) return false;
  if (statement.is({"bar", "barrier"})) return statement.has("red");
  return !statement.leaves_block() && statement.name != "nanosleep";
}

/// A register is any name that some statement writes.
RegisterNumbers link_registers(Listing& listing) {
  RegisterNumbers numbers;
  for (u32 index = 0; index < listing.statements.size(); ++index) {
    Statement& statement = listing.statements[index];
    if (!has_output(statement)) continue;
    for_each_name(statement.source->operands.front(), [&](std::string_view name) {
      statement.outputs.push_back(numbers.try_emplace(name, numbers.size()).first->second);
      listing.registers.resize(numbers.size());
      listing.registers[statement.outputs.back()].writers.push_back(index);
    });
  }
  for (u32 index = 0; index < listing.statements.size(); ++index) {
    Statement& statement = listing.statements[index];
    const auto read = [&](std::string_view name) {
      const auto found = numbers.find(name);
      if (found == numbers.end()) return;
      statement.inputs.push_back(found->second);
      listing.registers[found->second].readers.push_back(index);
    };
    const std::vector<Operand>& operands = statement.source->operands;
    for (std::size_t place = has_output(statement) ? 1 : 0; place < operands.size(); ++place) {
      for_each_name(operands[place], read);
      if (operands[place].kind != Operand::Kind::address) continue;
      statement.address = &operands[place];
      if (const auto found = numbers.find(operands[place].name); found != numbers.end()) statement.base = found->second;
    }
    read(statement.source->guard);
  }
  return numbers;
}

void link_branches(const ptx::Function& function, std::vector<Statement>& statements) {
  const Names names(function);
  for (Statement& statement : statements) {
    if (statement.name != "bra" || statement.source->operands.empty()) continue;
    const ptx::Label* label = names.label(statement.source->scope, statement.source->operands.front().name);
    if (label == nullptr || label->instruction >= statements.size()) continue;
    statement.target = label->instruction;
    ++statements[label->instruction].arrivals;
    statements[label->instruction].forbids_unrolling |= label->forbids_unrolling;
  }
  for (std::size_t index = 1; index < statements.size(); ++index) {
    const bool begins = statements[index].arrivals > 0 || statements[index - 1].leaves_block();
    statements[index].block = statements[index - 1].block + (begins ? 1 : 0);
  }
}

bool result_varies(const Statement& statement, const Listing& listing) {
  if (statement.is({"atom", "shfl"}) || statement.space == ptx::Space::local) return true;
  const auto names_lane = [](const Operand& operand) {
    return operand.name.starts_with("%tid") || operand.name.starts_with("%lane");
  };
  return std::ranges::any_of(statement.source->operands, names_lane) ||
         std::ranges::any_of(statement.inputs, [&](u32 input) { return listing.registers[input].varies; });
}

u32 result_alignment(const Statement& statement, const Listing& listing, const RegisterNumbers& numbers) {
  const auto of = [&](std::size_t place) -> u32 {
    if (place >= statement.source->operands.size()) return 1;
    const Operand& operand = statement.source->operands[place];
    if (const auto found = numbers.find(operand.name); found != numbers.end())
      return listing.registers[found->second].alignment;
    if (operand.name.starts_with('%') || operand.kind == Operand::Kind::list) return 1;
    // The compiler places variables itself, so only an offset from one counts.
    return 1U << std::countr_zero(operand.value | widest_alignment);
  };
  if (statement.is({"mov", "cvt", "cvta"})) return of(1);
  if (statement.is({"add", "sub", "or", "selp"})) return std::min(of(1), of(2));
  if (statement.name == "and") return std::max(of(1), of(2));
  if (statement.name == "mul" && !statement.has("hi")) return of(1) * of(2);
  if (statement.name == "mad" && !statement.has("hi")) return std::min(of(1) * of(2), of(3));
  if (const u64* shift = statement.literal(2); statement.name == "shl" && shift != nullptr)
    return of(1) << std::min<u64>(*shift, 4);
  return 1;
}

/// Starts from the best case, and gives up what some statement contradicts. Each round follows values once more around
/// the loops, and compiled code needs only a few.
void deduce_facts(Listing& listing, const RegisterNumbers& numbers) {
  constexpr int most_rounds = 8;
  bool has_changed = true;
  for (int round = 0; has_changed && round < most_rounds; ++round) {
    has_changed = false;
    for (const Statement& statement : listing.statements) {
      const bool varies = result_varies(statement, listing);
      const u32 alignment = result_alignment(statement, listing, numbers);
      for (const u32 output : statement.outputs) {
        Register& result = listing.registers[output];
        has_changed |= (varies && !result.varies) || alignment < result.alignment;
        result.varies |= varies;
        result.alignment = std::min(result.alignment, alignment);
      }
    }
  }
}

}  // namespace

bool Statement::is(std::initializer_list<std::string_view> names) const { return std::ranges::count(names, name) > 0; }

bool Statement::has(std::string_view modifier) const {
  bool found = false;
  for_each_modifier(source->opcode, [&](std::string_view present) { found |= present == modifier; });
  return found;
}

const u64* Statement::literal(std::size_t operand) const {
  const std::vector<Operand>& operands = source->operands;
  return operand < operands.size() && operands[operand].kind == Operand::Kind::integer ? &operands[operand].value
                                                                                       : nullptr;
}

Listing::Listing(const ptx::Function& function) {
  statements.reserve(function.instructions.size());
  for (const ptx::Instruction& instruction : function.instructions) statements.push_back(read_opcode(instruction));
  link_branches(function, statements);
  deduce_facts(*this, link_registers(*this));
}

bool Listing::is_used(const Statement& statement) const {
  return std::ranges::any_of(statement.outputs, [&](u32 output) { return !registers[output].readers.empty(); });
}

u32 Listing::writer_of(u32 number) const {
  constexpr int most_copies = 4;
  for (int copies = 0; copies < most_copies && registers[number].writers.size() == 1; ++copies) {
    const u32 writer = registers[number].writers.front();
    if (statements[writer].name != "mov" || statements[writer].inputs.size() != 1) return writer;
    number = statements[writer].inputs.front();
  }
  return none;
}

}  // namespace gpuvp::bridge::cpu::counting
