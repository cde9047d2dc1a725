#include "tests/gpu_bridge/card/operands.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/random.h"

namespace gpuvp::tests {
namespace {

using Bits = std::uint64_t;

Bits ones(Bits count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }
Bits top_exponent(const OperandKind& kind) { return ones(kind.bits - 1 - kind.fraction_bits); }

Bits integer_edge(const OperandKind& kind, unsigned index) {
  const Bits largest = ones(kind.bits - 1);
  const std::array<Bits, edge_count> edges = {0,        1,
                                              2,        3,
                                              7,        8,
                                              15,       16,
                                              17,       24,
                                              31,       32,
                                              33,       63,
                                              64,       65,
                                              127,      128,
                                              255,      256,
                                              0x7FFF,   0x8000,
                                              0xFFFF,   0x800000,
                                              ones(31), ones(31) + 1,
                                              ones(32), largest,
                                              ~largest, ~largest + 1,
                                              ~Bits{1}, ~Bits{0}};
  return edges[index];
}

/// Zero, subnormal numbers, ties, the largest number, infinity, and signalling and quiet NaNs, with either sign.
Bits floating_edge(const OperandKind& kind, unsigned index) {
  const Bits unit = Bits{1} << kind.fraction_bits, half = unit / 2;
  const Bits one = top_exponent(kind) / 2 * unit, infinity = top_exponent(kind) * unit;
  const std::array<Bits, edge_count / 2> edges = {0,
                                                  1,
                                                  unit - 1,
                                                  unit,
                                                  one - unit,
                                                  one - 1,
                                                  one,
                                                  one + 1,
                                                  one + half,
                                                  one + unit + half / 2,
                                                  infinity - unit,
                                                  infinity - 1,
                                                  infinity,
                                                  infinity + 5,
                                                  infinity + half,
                                                  infinity + half + 9};
  return edges[index / 2] | Bits{index % 2} << (kind.bits - 1);
}

/// Often ends in a run of zeros or ones, which makes ties and near ties.
Bits random_pattern(unsigned bits, RandomStream& random) {
  const Bits pattern = random.next() & ones(bits), run = ones(random.below(bits + 1));
  return std::array{pattern, pattern | run, pattern & ~run, (pattern & ~run) | 1}[random.below(4)];
}

Bits random_integer(const OperandKind& kind, RandomStream& random) {
  const Bits size = random_pattern(random.below(2) == 0 ? kind.bits : 1 + random.below(kind.bits), random);
  return random.below(4) == 0 ? -size : size;
}

/// Mostly near 1, or near a limit of some integer or floating-point type.
Bits random_floating(const OperandKind& kind, RandomStream& random) {
  const auto top = static_cast<int>(top_exponent(kind)), bias = top / 2;
  const std::array centres = {0, 0, 0, 0, 3, 7, 15, 23, 31, 63, 127, -14, -24, -126, -133, -149, -bias, bias};
  const int nearby = bias + centres[random.below(centres.size())] + static_cast<int>(random.below(5)) - 2;
  const Bits exponent = nearby < 0 || nearby >= top || random.below(8) == 0 ? random.below(top) : nearby;
  const Bits sign = random.below(2) << (kind.bits - 1);
  return sign | exponent << kind.fraction_bits | random_pattern(kind.fraction_bits, random);
}

/// `edge` is which edge value to take, or `edge_count` for a random one.
Bits number(const OperandKind& kind, unsigned edge, RandomStream& random) {
  if (edge == edge_count && random.below(16) == 0) edge = random.below(edge_count);
  if (kind.fraction_bits != 0) return edge < edge_count ? floating_edge(kind, edge) : random_floating(kind, random);
  return (edge < edge_count ? integer_edge(kind, edge) : random_integer(kind, random)) & ones(kind.bits);
}

Bits operand(const OperandKind& kind, unsigned thread, unsigned edge, RandomStream& random) {
  if (kind.name == "lane") return random.below(32);
  if (kind.name == "offset") return (random.below(67) - 33) & ones(32);
  if (kind.name == "amount" && edge == edge_count && random.below(8) != 0) return random.below(70);
  if (kind.name == "few" || kind.name == "pred") {
    return (thread < case_count / 4 ? thread / 128 : random.below(4)) & ones(kind.bits);
  }
  const Bits low = number(kind, edge, random);
  return kind.is_pair ? low | number(kind, edge_count, random) << kind.bits : low;
}

}  // namespace

OperandKind::OperandKind(std::string_view kind_name) : name(kind_name), is_pair(name.ends_with("x2")) {
  if (const std::size_t digits = name.find_first_of("1368"); digits != std::string::npos) {
    bits = std::stoi(name.substr(digits));
  }
  if (name == "pred") bits = 1;
  if (name.starts_with("bf16")) fraction_bits = 7;
  if (name.starts_with("f16")) fraction_bits = 10;
  if (name == "f32") fraction_bits = 23;
  if (name == "f64") fraction_bits = 52;
}

unsigned OperandKind::register_bits() const { return is_pair ? 32 : std::max(bits, 16U); }

double OperandKind::value_of(std::uint64_t number) const {
  const Bits fraction = number & ones(fraction_bits), top = top_exponent(*this);
  const Bits exponent = number >> fraction_bits & top;
  const auto scale = static_cast<int>(std::max<Bits>(exponent, 1) - top / 2 - fraction_bits);
  double size = std::ldexp(static_cast<double>(fraction | Bits{exponent != 0} << fraction_bits), scale);
  if (exponent == top) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (number >> (bits - 1) & 1) != 0 ? -size : size;
}

Values make_operands(const std::vector<OperandKind>& inputs) {
  RandomStream random(1, "operands");
  const unsigned edge_cases = inputs.size() == 1 ? edge_count : edge_count * edge_count;
  Values values;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (unsigned thread = 0; thread < case_count; ++thread) {
      const std::array<Bits, 3> edges = {thread % edge_count, thread / edge_count, random.below(edge_count)};
      const unsigned edge = thread < edge_cases ? edges[std::min<std::size_t>(input, 2)] : edge_count;
      values.push_back(operand(inputs[input], thread, edge, random));
    }
  }
  return values;
}

}  // namespace gpuvp::tests
