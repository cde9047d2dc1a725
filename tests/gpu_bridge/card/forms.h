#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/gpu_bridge/card/operands.h"

namespace gpuvp::tests {

inline constexpr unsigned threads_per_block = 128;

/// How far an approximate result may be from the card's.
struct Tolerance {
  double last_places = 0;
  double absolute = 0;
  double per_unit_of_input = 0;
};

/// One way to write an instruction. forms.txt lists them.
struct Form {
  std::string name;  ///< its opcodes, and a number if an earlier form has the same
  std::vector<OperandKind> inputs, results;
  std::optional<Tolerance> tolerance;
  /// The PTX of a kernel, after its name. It takes the addresses of the inputs and of the results, which are rows of
  /// `case_count` 64-bit values.
  std::string kernel;
};

std::vector<Form> read_forms();

}  // namespace gpuvp::tests
