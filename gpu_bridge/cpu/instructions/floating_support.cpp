#include "gpu_bridge/cpu/instructions/floating_support.h"

#include <xmmintrin.h>

#include <algorithm>

namespace gpuvp::bridge::cpu {
namespace {

template <const HalfFormat& format>
double widened(u32 bits) {
  return format.widen(bits);
}

template <const HalfFormat& format>
u32 narrowed(double value) {
  return format.narrow(value);
}

template <class T>
T flushed_input(T value) {
  return canonical(flushed(value));
}

double flushed_below(double value, double limit) { return std::abs(value) < limit ? std::copysign(0.0, value) : value; }

/// Into [0, 1], and NaN to 0.
template <class T>
T saturated(T value) {
  return value > 0 ? minimum(value, T{1}) : 0;
}

/// Rounding towards zero, a finite value stays finite.
double kept_finite(double value, double lowest, double highest) {
  return std::isfinite(value) ? std::clamp(value, lowest, highest) : value;
}

double rectified(double value) { return value <= 0 ? 0 : value; }

/// The step that follows is reached through a pointer, so no compiler can move its arithmetic across this. The flags of
/// exceptions are left raised, since raising one anew is slow.
void set_rounding(Warp& /*warp*/, const Step& step) {
  _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | static_cast<u32>(step.immediate));
}

u32 take_rounding(Decoder& decoder) {
  const std::string_view mode = decoder.take_any({"rn", "rz", "rm", "rp"});
  if (mode == "rz") return _MM_ROUND_TOWARD_ZERO;
  if (mode == "rm") return _MM_ROUND_DOWN;
  return mode == "rp" ? _MM_ROUND_UP : _MM_ROUND_NEAREST;
}

}  // namespace

FloatModifiers::FloatModifiers(Decoder& decoder)
    : decoder_(decoder),
      rounding_(take_rounding(decoder)),
      flushes_(decoder.take("ftz")),
      saturates_(decoder.take("sat")),
      rectifies_(decoder.take("relu")) {}

bool FloatModifiers::flushes(ptx::Type type) const {
  // In a conversion, .ftz is for the side that has single precision.
  return flushes_ && (decoder_.name() != "cvt" || type == types::f32);
}

Value FloatModifiers::flush_half(Value value, ptx::Type type) {
  if (!flushes(type)) return value;
  // What would round to the least normal number, if exponents had no limit, is kept.
  const HalfFormat& format = half_format(type);
  const double limit = format.widen(1 << format.fraction_bits) * (1 - std::ldexp(0.25, -format.fraction_bits));
  return decoder_.apply(per_lane<flushed_below>, {value, decoder_.constant(to_word(limit), Width::double_word)});
}

Value FloatModifiers::prepare(Value value, ptx::Type type, unsigned half) {
  if (!is_half(type)) {
    if (!flushes(type)) return value;
    return decoder_.apply(by_float(type, []<class T>(T) { return vectorized<flushed_input<T>>; }), {value});
  }
  if (half != 0) value = decoder_.apply(vectorized<high_half>, {value});
  const bool is_f16 = type.kind == ptx::Type::Kind::floating;
  return flush_half(
      decoder_.apply(is_f16 ? vectorized<widened<f16_format>> : vectorized<widened<bf16_format>>, {value}), type);
}

Value FloatModifiers::rounded(const Operation& operation, std::initializer_list<Value> inputs) {
  if (rounding_ == _MM_ROUND_NEAREST) return decoder_.apply(operation, inputs);
  decoder_.emit({set_rounding}).immediate = rounding_;
  const Value result = decoder_.apply_in_place(operation, inputs);
  decoder_.emit({set_rounding}).immediate = _MM_ROUND_NEAREST;
  return result;
}

Value FloatModifiers::finish(Value value, ptx::Type type) {
  if (saturates_)
    value =
        decoder_.apply(by_float(computing_type(type), []<class T>(T) { return vectorized<saturated<T>>; }), {value});
  if (rectifies_) value = decoder_.apply(per_lane<rectified>, {value});
  if (!is_half(type)) {
    if (!flushes(type)) return value;
    return decoder_.apply(by_float(type, []<class T>(T) { return vectorized<flushed<T>>; }), {value});
  }
  const bool is_f16 = type.kind == ptx::Type::Kind::floating;
  if (rounding_ != _MM_ROUND_NEAREST) {
    const double largest = half_format(type).widen(static_cast<u32>(half_format(type).infinity() - 1));
    const auto bound = [&](double limit) { return decoder_.constant(to_word(limit), Width::double_word); };
    value = decoder_.apply(per_lane<kept_finite>, {value, bound(rounding_ == _MM_ROUND_DOWN ? -HUGE_VAL : -largest),
                                                   bound(rounding_ == _MM_ROUND_UP ? HUGE_VAL : largest)});
  }
  return rounded(is_f16 ? vectorized<narrowed<f16_format>> : vectorized<narrowed<bf16_format>>,
                 {flush_half(value, type)});
}

}  // namespace gpuvp::bridge::cpu
