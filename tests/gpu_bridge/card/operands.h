#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuvp::tests {

using Values = std::vector<std::uint64_t>;

/// How many sets of operands each form gets, one for each thread.
inline constexpr unsigned case_count = 2048;
/// How many edge values each type has.
inline constexpr unsigned edge_count = 32;

/// What an operand holds: a PTX type, or one of these 32-bit integers:
///
///     amount  of a shift, mostly below 70     lane  0 to 31     offset  -33 to 33     few  often equal within a warp
struct OperandKind {
  std::string name;
  unsigned bits = 32;          ///< of one number; 1 for a predicate
  unsigned fraction_bits = 0;  ///< 0 unless it is floating point
  bool is_pair = false;

  explicit OperandKind(std::string_view kind_name);

  unsigned register_bits() const;
  /// Of one floating-point number.
  double value_of(std::uint64_t number) const;
};

/// `case_count` values for each input in turn: every pair of edge values for the first two, and then random ones.
Values make_operands(const std::vector<OperandKind>& inputs);

}  // namespace gpuvp::tests
