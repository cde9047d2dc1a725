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

/// A subnormal number becomes a zero of its sign.
template <class T>
T flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

/// The two formats of 16 bits. They are computed in double precision, which holds their sums and products exactly
/// enough to be rounded a second time.
struct HalfFormat {
  int exponent_bits;
  int fraction_bits;

  double widen(u16 bits) const;
  /// Rounds as the host is set to.
  u16 narrow(double value) const;
};
inline constexpr HalfFormat f16_format = {5, 10}, bf16_format = {8, 7};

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

 private:
  Value flush(Value value, ptx::Type type);

  Decoder& decoder_;
  int rounding_;
  bool flushes_, saturates_, rectifies_;
};

/// The type that `FloatModifiers::prepare` gives.
constexpr ptx::Type computing_type(ptx::Type type) { return is_half(type) ? types::f64 : type; }

}  // namespace gpuvp::bridge::cpu
