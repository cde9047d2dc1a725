#pragma once

#include <cmath>
#include <numbers>

#include "gpu_bridge/cpu/instructions/lanewise.h"

/// The functions behind the .approx instructions. They are good to about ten digits, for arguments in the range of
/// single precision. Unlike the C library's, they vectorise, and give the same bits on every host.
namespace gpuvp::bridge::cpu {

namespace detail {

/// Adding this leaves a small number's nearest integer in the low bits.
inline constexpr double integer_maker = 0x1.8p52;

/// The sum of `terms` terms of a power series in `x`, with the coefficient `coefficient(n)` for x to the n.
template <int terms, auto coefficient, int n = 0>
double series(double x) {
  constexpr double own = coefficient(n);
  if constexpr (n + 1 == terms) {
    return own;
  } else {
    return own + x * series<terms, coefficient, n + 1>(x);
  }
}

constexpr double inverse_factorial(int n) { return n <= 1 ? 1 : inverse_factorial(n - 1) / n; }
constexpr double sine_coefficient(int n) { return (n % 2 == 0 ? 1 : -1) * inverse_factorial(2 * n + 1); }
constexpr double inverse_odd(int n) { return 1.0 / (2 * n + 1); }

/// The sine of `halves` times pi, times -1 for each half turn taken off. Past 2^51 every number is a whole turn.
inline double sine_of_half_turns(double halves) {
  const double shifted = halves + integer_maker;
  const double rest = std::abs(halves) < 0x1p51 ? halves - (shifted - integer_maker) : halves - halves;
  const double angle = rest * std::numbers::pi;
  return from_word<double>(to_word(angle * series<8, sine_coefficient>(angle * angle)) ^ to_word(shifted) << 63);
}

}  // namespace detail

inline double sine(double angle) { return detail::sine_of_half_turns(angle * std::numbers::inv_pi); }
inline double cosine(double angle) { return detail::sine_of_half_turns(angle * std::numbers::inv_pi + 0.5); }

inline double power_of_two(double exponent) {
  constexpr double reach = 300;
  exponent = exponent < -reach ? -reach : exponent > reach ? reach : exponent;
  const double shifted = exponent + detail::integer_maker, rest = exponent - (shifted - detail::integer_maker);
  const auto scale = from_word<double>((to_word(shifted) + 1023) << 52);
  return scale * detail::series<9, detail::inverse_factorial>(rest * std::numbers::ln2);
}

inline double binary_logarithm(double value) {
  // The value is a power of two, times a factor between the roots of a half and of two.
  const u64 biased = (to_word(value) + (to_word(1.0) - to_word(std::numbers::sqrt2 / 2))) >> 52;
  const auto factor = from_word<double>(to_word(value) - ((biased - 1023) << 52));
  const double exponent = from_word<double>(to_word(0x1p52) | biased) - (0x1p52 + 1023);
  const double ratio = (factor - 1) / (factor + 1);
  const double result =
      exponent + 2 * std::numbers::log2e * ratio * detail::series<6, detail::inverse_odd>(ratio * ratio);
  const double unless_positive = value == 0 ? -HUGE_VAL : NAN;
  return value == HUGE_VAL ? value : value > 0 ? result : unless_positive;
}

inline double hyperbolic_tangent(double value) {
  const double power = power_of_two(2 * std::numbers::log2e * value), square = value * value;
  // Near zero the quotient would cancel.
  return square < 0x1p-12 ? value * (1 - square / 3 * (1 - 0.4 * square)) : (power - 1) / (power + 1);
}

}  // namespace gpuvp::bridge::cpu
