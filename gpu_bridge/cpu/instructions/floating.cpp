// Floating-point arithmetic. An .approx instruction gives the rounded true result, which is within its stated error.

#include "gpu_bridge/cpu/instructions/approximations.h"
#include "gpu_bridge/cpu/instructions/floating_support.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

template <class T, class Operator>
T arithmetic(T a, T b) {
  if constexpr (!std::is_same_v<Operator, std::divides<>>) a = unless_nan(b, a);
  return canonical(Operator()(a, b));
}

template <class T>
T fused(T a, T b, T c) {
  c = unless_nan(b, c);
  return canonical(std::fma(unless_nan(c, a), b, c));
}

/// For numbers of 16 bits, whose product is exact. An inexact sum is made odd, so that it cannot pass for a tie when it
/// is rounded again.
double fused_halves(double a, double b, double c) {
  const double product = a * b, total = product + c, part_of_c = total - product;
  const double error = (product - (total - part_of_c)) + (c - part_of_c);
  const u64 bits = to_word(total), odd_neighbour = (bits - ((to_word(error) ^ bits) >> 63)) | 1;
  return std::abs(error) > 0 ? from_word<double>(odd_neighbour) : total;
}

float flushing_product(float a, float b) { return canonical(unless_tiny(a * b, 2 * a * b)); }
float flushing_fused(float a, float b, float c) {
  return canonical(unless_tiny(std::fma(a, b, c), std::fma(2 * a, b, 2 * c)));
}
float flushing_quotient(float a, float b) { return canonical(unless_tiny(a / b, 2 * a / b)); }
float flushing_reciprocal(float value) { return flushing_quotient(1, value); }

/// div.approx multiplies by a reciprocal, which is zero for a divisor this large.
float approximate_quotient(float a, float b) {
  return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

template <class T>
T reciprocal(T value) {
  return canonical(1 / value);
}

template <class T>
T square_root(T value) {
  return canonical(std::sqrt(value));
}

template <class T>
T reciprocal_root(T value) {
  return canonical(static_cast<T>(1 / std::sqrt(double{value})));
}

/// The quick approximations in double precision read only their operand's high word.
template <double (*function)(double)>
double of_high_word(double value) {
  return function(from_word<double>(to_word(value) >> 32 << 32));
}

template <class T, double (*function)(double)>
T transcendental(T value) {
  return canonical(static_cast<T>(function(value)));
}

/// A NaN keeps its sign through these two.
template <class T>
T negated(T value) {
  return canonical(std::isnan(value) ? value + value : -value);
}

template <class T>
T magnitude(T value) {
  return canonical(std::isnan(value) ? value + value : std::abs(value));
}

template <class T>
T with_sign_of(T sign, T value) {
  return std::copysign(value, sign);
}

/// A NaN loses to a number, and -0 is less than +0.
template <class T, bool wants_larger>
T extreme(T a, T b) {
  const auto of_equals = from_word<T>(wants_larger ? to_word(a) & to_word(b) : to_word(a) | to_word(b));
  const T of_unequals = (wants_larger ? a > b : a < b) || std::isnan(b) ? a : b;
  return canonical(a == b ? of_equals : std::isnan(of_unequals) ? b + b : of_unequals);
}

template <class T, bool wants_larger>
T extreme_or_nan(T a, T b) {
  return std::isunordered(a, b) ? canonical(a + b) : extreme<T, wants_larger>(a, b);
}

/// Applies `operation`, which is for the type's `computing_type`, to the operands, or to each half of them.
void decode_with(Decoder& decoder, const Operation& operation) {
  const ptx::Type type = decoder.take_type();
  FloatModifiers modifiers(decoder);
  const auto compute = [&](unsigned half) {
    const auto input = [&](std::size_t index) { return modifiers.prepare(decoder.input(index, type), type, half); };
    if (operation.input_count == 1) return modifiers.rounded(operation, {input(1)});
    if (operation.input_count == 2) return modifiers.rounded(operation, {input(1), input(2)});
    return modifiers.rounded(operation, {input(1), input(2), input(3)});
  };
  if (decoder.operand_count() != operation.input_count + 1U) throw Unsupported("so many operands are not supported");
  Value result = modifiers.finish(compute(0), type);
  if (type.is_pair) result = decoder.apply(vectorized<pack_halves>, {result, modifiers.finish(compute(1), type)});
  decoder.set_result(result, type);
}

template <class Choose>
void decode_by_precision(Decoder& decoder, Choose choose) {
  decode_with(decoder, by_float(computing_type(decoder.peek_type()), choose));
}

template <class Operator>
void decode_arithmetic(Decoder& decoder) {
  decode_by_precision(decoder, []<class T>(T) { return vectorized<arithmetic<T, Operator>>; });
}

bool flushes(const Decoder& decoder, ptx::Type type) { return decoder.has("ftz") && decoder.peek_type() == type; }

void decode_mul(Decoder& decoder) {
  if (flushes(decoder, types::f32)) return decode_with(decoder, vectorized<flushing_product>);
  decode_arithmetic<std::multiplies<>>(decoder);
}

void decode_fma(Decoder& decoder) {
  if (flushes(decoder, types::f32)) return decode_with(decoder, vectorized<flushing_fused>);
  if (is_half(decoder.peek_type())) return decode_with(decoder, vectorized<fused_halves>);
  decode_by_precision(decoder, []<class T>(T) { return vectorized<fused<T>>; });
}

void take_approximation(Decoder& decoder) { decoder.take_any({"approx", "full"}); }

void decode_div(Decoder& decoder) {
  const bool is_approximate = decoder.has("approx");
  take_approximation(decoder);
  if (is_approximate) return decode_with(decoder, vectorized<approximate_quotient>);
  if (flushes(decoder, types::f32)) return decode_with(decoder, vectorized<flushing_quotient>);
  decode_arithmetic<std::divides<>>(decoder);
}

void decode_rcp(Decoder& decoder) {
  take_approximation(decoder);
  if (flushes(decoder, types::f32)) return decode_with(decoder, vectorized<flushing_reciprocal>);
  if (flushes(decoder, types::f64)) return decode_with(decoder, vectorized<of_high_word<reciprocal<double>>>);
  decode_by_precision(decoder, []<class T>(T) { return vectorized<reciprocal<T>>; });
}

void decode_sqrt(Decoder& decoder) {
  take_approximation(decoder);
  decode_by_precision(decoder, []<class T>(T) { return vectorized<square_root<T>>; });
}

void decode_rsqrt(Decoder& decoder) {
  take_approximation(decoder);
  if (flushes(decoder, types::f64)) return decode_with(decoder, vectorized<of_high_word<reciprocal_root<double>>>);
  decode_by_precision(decoder, []<class T>(T) { return vectorized<reciprocal_root<T>>; });
}

template <double (*function)(double)>
void decode_transcendental(Decoder& decoder) {
  take_approximation(decoder);
  if (decoder.peek_type() == types::f64) throw Unsupported("its type is not supported");
  decode_by_precision(decoder, []<class T>(T) { return vectorized<transcendental<T, function>>; });
}

void decode_neg(Decoder& decoder) {
  decode_by_precision(decoder, []<class T>(T) { return vectorized<negated<T>>; });
}

void decode_abs(Decoder& decoder) {
  decode_by_precision(decoder, []<class T>(T) { return vectorized<magnitude<T>>; });
}

void decode_copysign(Decoder& decoder) {
  decode_by_precision(decoder, []<class T>(T) { return vectorized<with_sign_of<T>>; });
}

template <bool wants_larger>
void decode_extreme(Decoder& decoder) {
  const bool keeps_nan = decoder.take("NaN");
  decode_by_precision(decoder, [&]<class T>(T) {
    return keeps_nan ? per_lane<extreme_or_nan<T, wants_larger>> : vectorized<extreme<T, wants_larger>>;
  });
}

constexpr InstructionKind rows[] = {
    {"add", decode_arithmetic<std::plus<>>},
    {"sub", decode_arithmetic<std::minus<>>},
    {"mul", decode_mul},
    {"fma", decode_fma},
    {"mad", decode_fma},
    {"div", decode_div},
    {"rcp", decode_rcp},
    {"sqrt", decode_sqrt},
    {"rsqrt", decode_rsqrt},
    {"sin", decode_transcendental<sine>},
    {"cos", decode_transcendental<cosine>},
    {"tanh", decode_transcendental<hyperbolic_tangent>},
    {"ex2", decode_transcendental<power_of_two>},
    {"lg2", decode_transcendental<binary_logarithm>},
    {"neg", decode_neg},
    {"abs", decode_abs},
    {"copysign", decode_copysign},
    {"min", decode_extreme<false>},
    {"max", decode_extreme<true>},
};

}  // namespace

InstructionRows floating_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
