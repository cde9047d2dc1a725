#include "gpu_bridge/cpu/instructions/floating_support.h"

#include <algorithm>
#include <cfenv>

namespace gpuvp::bridge::cpu {
namespace {

constexpr u16 half_sign = 0x8000, half_nan = 0x7FFF;

template <const HalfFormat& format>
double widened(u16 bits) {
  return format.widen(bits);
}

template <const HalfFormat& format>
u16 narrowed(double value) {
  return format.narrow(value);
}

u16 flushed_f16(u16 bits) { return (bits & 0x7C00) == 0 ? bits & half_sign : bits; }

/// Into [0, 1], and NaN to 0.
template <class T>
T saturated(T value) {
  return value > 0 ? minimum(value, T{1}) : 0;
}

double rectified(double value) { return value <= 0 ? 0 : value; }

/// The step that follows is reached through a pointer, so no compiler can move its arithmetic across this.
void set_rounding(Warp& /*warp*/, const Step& step) { std::fesetround(static_cast<int>(step.immediate)); }

int take_rounding(Decoder& decoder) {
  const std::string_view mode = decoder.take_any({"rn", "rz", "rm", "rp"});
  if (mode == "rz") return FE_TOWARDZERO;
  if (mode == "rm") return FE_DOWNWARD;
  return mode == "rp" ? FE_UPWARD : FE_TONEAREST;
}

}  // namespace

double HalfFormat::widen(u16 bits) const {
  const int top = (1 << exponent_bits) - 1, bias = top / 2;
  const int exponent = bits >> fraction_bits & top, fraction = bits & ((1 << fraction_bits) - 1);
  double size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  if (exponent != top) {
    size = std::ldexp(exponent == 0 ? fraction : fraction + (1 << fraction_bits),
                      std::max(exponent, 1) - bias - fraction_bits);
  }
  return (bits & half_sign) != 0 ? -size : size;
}

u16 HalfFormat::narrow(double value) const {
  if (std::isnan(value)) return half_nan;
  const int top = (1 << exponent_bits) - 1, bias = top / 2, infinity = top << fraction_bits;
  const int sign = std::signbit(value) ? half_sign : 0;
  if (std::isinf(value)) return static_cast<u16>(sign | infinity);

  // Counted in units of the last place, so that a carry out of the fraction raises the exponent by itself.
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  const auto units = static_cast<int>(std::abs(std::nearbyint(std::ldexp(value, fraction_bits - exponent))));
  const int bits = ((exponent + bias - 1) << fraction_bits) + units;
  if (bits < infinity) return static_cast<u16>(sign | bits);
  const int mode = std::fegetround();
  const bool rounds_outward = mode == FE_TONEAREST || mode == (sign != 0 ? FE_DOWNWARD : FE_UPWARD);
  return static_cast<u16>(sign | (rounds_outward ? infinity : infinity - 1));
}

FloatModifiers::FloatModifiers(Decoder& decoder)
    : decoder_(decoder),
      rounding_(take_rounding(decoder)),
      flushes_(decoder.take("ftz")),
      saturates_(decoder.take("sat")),
      rectifies_(decoder.take("relu")) {}

Value FloatModifiers::flush(Value value, ptx::Type type) {
  // In a conversion, .ftz is for the side that has single precision.
  if (!flushes_ || (decoder_.name() == "cvt" && type != types::f32) || type.kind != ptx::Type::Kind::floating)
    return value;
  if (is_half(type)) return decoder_.apply(per_lane<flushed_f16>, {value});
  return decoder_.apply(by_float(type, []<class T>(T) { return vectorized<flushed<T>>; }), {value});
}

Value FloatModifiers::prepare(Value value, ptx::Type type, unsigned half) {
  value = flush(half == 0 ? value : decoder_.apply(vectorized<high_half>, {value}), type);
  if (!is_half(type)) return value;
  return decoder_.apply(
      type.kind == ptx::Type::Kind::floating ? per_lane<widened<f16_format>> : per_lane<widened<bf16_format>>, {value});
}

Value FloatModifiers::rounded(const Operation& operation, std::initializer_list<Value> inputs) {
  if (rounding_ == FE_TONEAREST) return decoder_.apply(operation, inputs);
  decoder_.emit({set_rounding}).immediate = rounding_;
  const Value result = decoder_.apply(operation, inputs);
  decoder_.emit({set_rounding}).immediate = FE_TONEAREST;
  return result;
}

Value FloatModifiers::finish(Value value, ptx::Type type) {
  if (saturates_)
    value =
        decoder_.apply(by_float(computing_type(type), []<class T>(T) { return vectorized<saturated<T>>; }), {value});
  if (rectifies_) value = decoder_.apply(per_lane<rectified>, {value});
  if (is_half(type)) {
    value = rounded(
        type.kind == ptx::Type::Kind::floating ? per_lane<narrowed<f16_format>> : per_lane<narrowed<bf16_format>>,
        {value});
  }
  return flush(value, type);
}

}  // namespace gpuvp::bridge::cpu
