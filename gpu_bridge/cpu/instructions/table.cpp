#include "gpu_bridge/cpu/instructions/table.h"

#include <algorithm>

namespace gpuvp::bridge::cpu {
namespace {

const InstructionKind* find_in(InstructionRows rows, std::string_view name) {
  const auto found = std::ranges::find(rows, name, &InstructionKind::name);
  return found == rows.end() ? nullptr : &*found;
}

std::array<InstructionRows, 10> all_rows() {
  return {integer_instructions(), floating_instructions(),    memory_instructions(),  conversion_instructions(),
          bit_instructions(),     comparison_instructions(),  control_instructions(), collective_instructions(),
          atomic_instructions(),  asynchronous_instructions()};
}

void decode_by_type(Decoder& decoder) {
  const InstructionRows rows = decoder.peek_type().is_floating() ? floating_instructions() : integer_instructions();
  find_in(rows, decoder.name())->decode(decoder);
}

}  // namespace

const InstructionKind* find_instruction(std::string_view name) {
  // Such as add, which is two instructions with one name.
  static constexpr InstructionKind arithmetic = {"", decode_by_type};
  const InstructionKind* found = nullptr;
  for (const InstructionRows rows : all_rows()) {
    const InstructionKind* kind = find_in(rows, name);
    if (kind != nullptr) found = found != nullptr ? &arithmetic : kind;
  }
  return found;
}

std::vector<std::string_view> instruction_names() {
  std::vector<std::string_view> names;
  for (const InstructionRows rows : all_rows()) {
    for (const InstructionKind& kind : rows) names.push_back(kind.name);
  }
  return names;
}

}  // namespace gpuvp::bridge::cpu
