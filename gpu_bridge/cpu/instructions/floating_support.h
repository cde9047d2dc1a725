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

  /// A NaN keeps its payload.
  double widen(u16 bits) const;
  /// Rounds as the host is set to. All NaNs become one.
  u16 narrow(double value) const;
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
