#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "tests/gpu_bridge/card/operands.h"

namespace gpuvp::tests {

inline constexpr unsigned threads_per_block = 128;

/// What comes before the forms' kernels in their module.
inline constexpr std::string_view module_start = R"(
.version 8.0
.target sm_90
.address_size 64
.const .u32 primes[4] = {2, 3, 5, 7};
.func (.param .b32 out) twice(.param .b32 in) { .reg .b32 %x; ld.param.b32 %x, [in]; shl.b32 %x, %x, 1; st.param.b32 [out], %x; ret; }
.func (.param .b32 out) half(.param .b32 in) { .reg .b32 %x; ld.param.b32 %x, [in]; shr.u32 %x, %x, 1; st.param.b32 [out], %x; ret; }
)";

/// How far an approximate result may be from the card's.
struct Tolerance {
  double last_places = 0;
  double absolute = 0;
  double largest_input = HUGE_VAL;  ///< beyond which it does not apply
};

/// One way to write an instruction. forms.txt lists them.
struct Form {
  std::string name;  ///< its opcodes, and a number if an earlier form has the same
  std::string text;  ///< as in forms.txt, with its choices made
  std::vector<OperandKind> inputs, results;
  std::vector<Tolerance> tolerances;  ///< none if it is exact
  /// The PTX of a kernel, after its name. It takes the addresses of the inputs and of the results, which are rows of
  /// `case_count` 64-bit values.
  std::string kernel;
};

std::vector<Form> read_forms();

}  // namespace gpuvp::tests
