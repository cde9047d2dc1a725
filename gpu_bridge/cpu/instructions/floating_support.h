#pragma once

#include <cmath>
#include <limits>

#include "gpu_bridge/cpu/instructions/lanewise.h"

/// What floating-point arithmetic, comparisons, conversions and atomics have in common.
namespace gpuvp::bridge::cpu {

/// In single precision the cards give one NaN, whatever went in. In double precision they keep a NaN's payload.
template <class T>
T canonical(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? std::bit_cast<float>(0x7FFF'FFFFU) : value;
  } else {
    return value;
  }
}

/// `value`, unless `preferred` is a NaN. Of several NaN operands the host keeps whichever its compiler put first, so
/// arithmetic in double precision uses this to leave it no choice.
template <class T>
T unless_nan(T preferred, T value) {
  return std::is_same_v<T, double> && std::isnan(preferred) ? preferred : value;
}

/// A subnormal number becomes a zero of its sign.
template <class T>
T flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

/// For .ftz. The cards also flush a result that reached the least normal number only because subnormal ones are coarse.
/// `doubled`, the same operation at twice the scale, shows that.
inline float unless_tiny(float result, float doubled) {
  constexpr float least = std::numeric_limits<float>::min();
  const bool is_least = std::abs(result) == least, is_tiny = std::abs(doubled) < 2 * least;
  return is_least && is_tiny ? std::copysign(0.0F, result) : result;
}

/// The two formats of 16 bits. They are computed in double precision, which holds their sums and products exactly
/// enough to be rounded a second time.
struct HalfFormat {
  int exponent_bits;
  int fraction_bits;

  constexpr u64 infinity() const { return ((u64{1} << exponent_bits) - 1) << fraction_bits; }
  /// What its exponents lack of those of double precision, at their place there.
  constexpr u64 exponent_gap() const { return (1024 - (u64{1} << (exponent_bits - 1))) << 52; }
  constexpr double least_normal() const { return from_word<double>(exponent_gap() + (u64{1} << 52)); }

  /// A NaN keeps its payload.
  double widen(u32 bits) const {
    // By way of single precision, of which a vector holds twice as many.
    const u32 size = bits & 0x7FFF, placed = size << (23 - fraction_bits);
    const u32 gap = (128 - (1U << (exponent_bits - 1))) << 23, least = gap + (1U << 23);
    const u32 subnormal = to_word(from_word<float>(placed + least) - from_word<float>(least));
    const u32 finite = size >> fraction_bits == 0 ? subnormal : placed + gap;
    const u32 magnitude = size >= static_cast<u32>(infinity()) ? placed | to_word(HUGE_VALF) : finite;
    return from_word<float>((magnitude & INT32_MAX) | bits >> 15 << 31);
  }

  /// Rounds as the host is set to, except that what is too large becomes infinite. All NaNs become one.
  u32 narrow(double value) const {
    // Added to a number whose last place is this format's, the value is rounded, and its units are left in the low
    // bits.
    const double limit = from_word<double>((infinity() << (52 - fraction_bits)) + exponent_gap());
    const double size = minimum(std::abs(value), limit);
    const u64 power = to_word(maximum(size, least_normal())) & to_word(HUGE_VAL), sign = to_word(value) & sign_bit;
    const u64 scale = (power + (static_cast<u64>(52 - fraction_bits) << 52)) | sign;
    const u64 units = to_word(from_word<double>(scale) + from_word<double>(to_word(size) | sign)) - scale;
    const u64 bits = ((power - to_word(least_normal())) >> (52 - fraction_bits)) + units + (sign >> 48);
    return static_cast<u32>(std::isnan(value) ? 0x7FFF : bits);
  }

  static constexpr u64 sign_bit = u64{1} << 63;
};
inline constexpr HalfFormat f16_format = {5, 10}, bf16_format = {8, 7};

constexpr const HalfFormat& half_format(ptx::Type type) {
  return type.kind == ptx::Type::Kind::floating ? f16_format : bf16_format;
}

constexpr bool is_half(ptx::Type type) { return type.is_floating() && (type.size == 2 || type.is_pair); }

/// The modifiers that most floating-point instructions take.
class FloatModifiers {
 public:
  /// Takes .rn, .rz, .rm, .rp, .ftz, .sat and .relu.
  explicit FloatModifiers(Decoder& decoder);

  /// The value to compute with: flushed if .ftz says so, and in double precision if it was one half of `type`.
  Value prepare(Value value, ptx::Type type, unsigned half = 0);
  /// Applies `operation` in the instruction's rounding mode.
  Value rounded(const Operation& operation, std::initializer_list<Value> inputs);
  /// Undoes `prepare`, and saturates.
  Value finish(Value value, ptx::Type type);
  bool flushes(ptx::Type type) const;

 private:
  Value flush_half(Value value, ptx::Type type);

  Decoder& decoder_;
  u32 rounding_;
  bool flushes_, saturates_, rectifies_;
};

/// The type that `FloatModifiers::prepare` gives.
constexpr ptx::Type computing_type(ptx::Type type) { return is_half(type) ? types::f64 : type; }

}  // namespace gpuvp::bridge::cpu
