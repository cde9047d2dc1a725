#include "gpu_bridge/cpu/instructions/table.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {
namespace {

const InstructionKind* find_in(InstructionRows rows, std::string_view name) {
  const auto found = std::ranges::find(rows, name, &InstructionKind::name);
  return found == rows.end() ? nullptr : &*found;
}

void decode_by_type(Decoder& decoder) {
  const InstructionRows rows = decoder.peek_type().is_floating() ? floating_instructions() : integer_instructions();
  find_in(rows, decoder.name())->decode(decoder);
}

}  // namespace

const InstructionKind* find_instruction(std::string_view name) {
  // Such as add, which is two instructions with one name.
  static constexpr InstructionKind arithmetic = {"", decode_by_type};
  const InstructionKind* integer = find_in(integer_instructions(), name);
  const InstructionKind* floating = find_in(floating_instructions(), name);
  if (integer != nullptr) return floating != nullptr ? &arithmetic : integer;
  if (floating != nullptr) return floating;

  for (const InstructionRows rows :
       {memory_instructions(), conversion_instructions(), bit_instructions(), comparison_instructions(),
        control_instructions(), collective_instructions(), atomic_instructions()}) {
    if (const InstructionKind* kind = find_in(rows, name)) return kind;
  }
  return nullptr;
}

}  // namespace gpuvp::bridge::cpu
