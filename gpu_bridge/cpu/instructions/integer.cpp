// Integer arithmetic. What is the same with and without a sign is done without, where overflow is defined.

#include <algorithm>
#include <cmath>

#include "gpu_bridge/cpu/decode/function_builder.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

template <class T>
using Unsigned = std::make_unsigned_t<T>;

/// AVX2 has nothing for the double words of these.
template <class T, auto function>
constexpr Operation vectorized_if_word = sizeof(T) == 4 ? vectorized<function> : per_lane<function>;

template <class T>
T high_product(T a, T b) {
  using Signed = std::conditional_t<sizeof(T) == 8, __int128_t, s64>;
  using Wide = std::conditional_t<std::is_signed_v<T>, Signed, std::conditional_t<sizeof(T) == 8, __uint128_t, u64>>;
  return static_cast<T>(Wide{a} * b >> (8 * sizeof(T)));
}

template <bool is_signed, unsigned shift>
u32 product_of_24_bits(u32 a, u32 b) {
  const auto low_24 = [](u32 value) -> s64 {
    return is_signed ? static_cast<s32>(value << 8) >> 8 : s64{value & 0xFFFFFF};
  };
  return static_cast<u32>(low_24(a) * low_24(b) >> shift);
}

s32 clamp_to_word(s64 value) { return static_cast<s32>(std::clamp<s64>(value, INT32_MIN, INT32_MAX)); }
s32 saturated_sum(s32 a, s32 b) { return clamp_to_word(s64{a} + b); }
s32 saturated_difference(s32 a, s32 b) { return clamp_to_word(s64{a} - b); }

template <class T>
T negated(T value) {
  return static_cast<T>(Unsigned<T>{0} - static_cast<Unsigned<T>>(value));
}

template <class T>
T absolute(T value) {
  return value < T{0} ? negated(value) : value;
}

// PTX leaves division by zero open. The cards give all ones.
template <class T>
T quotient(T a, T b) {
  if constexpr (sizeof(T) == 4) {
    // In double precision it vectorises, and is close enough to be cut to the right integer.
    const double whole = std::trunc(as_double(a) / as_double(b));
    return static_cast<T>(to_word(whole + 0x1.8p52)) | -static_cast<T>(b == 0);
  } else {
    if (b == 0) return static_cast<T>(-1);
    return std::is_signed_v<T> && b == static_cast<T>(-1) ? negated(a) : a / b;
  }
}

template <class T>
T remainder_of(T a, T b) {
  const Unsigned<T> rest = static_cast<Unsigned<T>>(a) - static_cast<Unsigned<T>>(quotient(a, b)) * b;
  return static_cast<T>(rest) | -static_cast<T>(b == 0);
}

template <class T>
Unsigned<T> distance_plus(T a, T b, Unsigned<T> c) {
  return static_cast<Unsigned<T>>(maximum(a, b)) - static_cast<Unsigned<T>>(minimum(a, b)) + c;
}

/// The cards subtract by adding the complement, so after a subtraction the flag is set if nothing was borrowed.
template <class T, bool subtracts>
T with_carry(T a, T b, u32 carry) {
  return a + (subtracts ? ~b : b) + carry;
}

template <class T, bool subtracts>
u32 carry_out(T a, T b, u32 carry) {
  return static_cast<u32>((__uint128_t{a} + (subtracts ? ~b : b) + carry) >> (8 * sizeof(T)));
}

/// The dot product of `count` parts of `a` with as many bytes of `b`, plus `c`.
template <unsigned count>
u32 dot_product(u32 a, u32 b, u32 c, u32 signs) {
  constexpr unsigned bits = 32 / count;
  const auto part = [](u32 word, unsigned size, bool is_signed) {
    return is_signed ? static_cast<u32>(static_cast<s32>(word << (32 - size)) >> (32 - size))
                     : word << (32 - size) >> (32 - size);
  };
  for (unsigned index = 0; index < count; ++index) {
    c += part(a >> (bits * index), bits, (signs & 1) != 0) * part(b >> (8 * index), 8, (signs & 2) != 0);
  }
  return c;
}

/// The distances between the `count` unsigned parts of `a` and `b`: side by side, or summed onto `c`.
template <unsigned count>
u32 part_distances(u32 a, u32 b, u32 c, bool sums) {
  constexpr unsigned bits = 32 / count, mask = (1U << bits) - 1;
  u32 result = sums ? c : 0;
  for (unsigned shift = 0; shift < 32; shift += bits) {
    result += distance_plus(a >> shift & mask, b >> shift & mask, 0) << (sums ? 0 : shift);
  }
  return result;
}

/// Sets the result to a + b or a - b, with the carry flag as the instruction's name and .cc ask.
template <bool subtracts>
void set_sum(Decoder& decoder, ptx::Type type, Value a, Value b) {
  const bool reads_carry = decoder.name().ends_with('c'), writes_carry = decoder.take("cc");
  Value result;
  if (reads_carry || writes_carry) {
    const Value flag = decoder.function().carry_flag();
    const Value carry = reads_carry ? flag : decoder.constant(subtracts ? 1 : 0, Width::word);
    result =
        decoder.apply(by_width(type, []<class T>(T) { return vectorized<with_carry<T, subtracts>>; }), {a, b, carry});
    if (writes_carry) {
      decoder.move(flag, decoder.apply(by_width(type, []<class T>(T) { return per_lane<carry_out<T, subtracts>>; }),
                                       {a, b, carry}));
    }
  } else if (decoder.take("sat")) {
    result = decoder.apply(subtracts ? per_lane<saturated_difference> : per_lane<saturated_sum>, {a, b});
  } else {
    result = decoder.apply(
        by_width(type, []<class T>(T) { return subtracts ? vectorized<difference<T>> : vectorized<sum<T>>; }), {a, b});
  }
  decoder.set_result(result, type);
}

template <bool subtracts>
void decode_add(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  set_sum<subtracts>(decoder, type, decoder.input(1, type), decoder.input(2, type));
}

/// The `part` (lo, hi or wide) of the product of operands 1 and 2.
Value multiply(Decoder& decoder, ptx::Type type, std::string_view part) {
  const Value a = decoder.extended_input(1, type), b = decoder.extended_input(2, type);
  if (decoder.name().ends_with("24")) {
    if (part == "hi")
      return decoder.apply(
          type.is_signed() ? per_lane<product_of_24_bits<true, 16>> : per_lane<product_of_24_bits<false, 16>>, {a, b});
    return decoder.apply(
        type.is_signed() ? vectorized<product_of_24_bits<true, 0>> : vectorized<product_of_24_bits<false, 0>>, {a, b});
  }
  if (part == "wide" && type.size >= 4) {
    return decoder.apply(type.is_signed() ? vectorized<wide_product<s64, s32>> : vectorized<wide_product<u64, u32>>,
                         {a, b});
  }
  if (part == "hi" && type.size >= 4) {
    return decoder.apply(by_integer(type, []<class T>(T) { return vectorized_if_word<T, high_product<T>>; }), {a, b});
  }
  const Value whole = decoder.apply(by_width(type, []<class T>(T) { return vectorized<product<T>>; }), {a, b});
  return part == "hi" ? decoder.apply(vectorized<high_half>, {whole}) : whole;
}

void decode_mul(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const std::string_view part = decoder.take_any({"lo", "hi", "wide"});
  decoder.set_result(multiply(decoder, type, part), type);
}

void decode_mad(Decoder& decoder) {
  ptx::Type type = decoder.take_type();
  const std::string_view part = decoder.take_any({"lo", "hi", "wide"});
  if (decoder.name() == "mad" && part == "lo" && !decoder.has("cc")) {
    const Operation operation = by_width(type, []<class T>(T) { return vectorized<product_plus<T>>; });
    return decoder.set_result(
        decoder.apply(operation, {decoder.input(1, type), decoder.input(2, type), decoder.input(3, type)}), type);
  }
  const Value multiplied = multiply(decoder, type, part);
  if (part == "wide") type.size *= 2;
  set_sum<false>(decoder, type, multiplied, decoder.input(3, type));
}

/// For an instruction that applies one operation, chosen by its integer type, to two operands.
template <class Choose>
void decode_binary(Decoder& decoder, Choose choose) {
  const ptx::Type type = decoder.take_type();
  decoder.set_result(
      decoder.apply(by_integer(type, choose), {decoder.extended_input(1, type), decoder.extended_input(2, type)}),
      type);
}

void decode_div(Decoder& decoder) {
  const bool is_rem = decoder.name() == "rem";
  decode_binary(decoder, [&]<class T>(T) {
    return is_rem ? vectorized_if_word<T, remainder_of<T>> : vectorized_if_word<T, quotient<T>>;
  });
}

void decode_min(Decoder& decoder) {
  decode_binary(decoder, []<class T>(T) { return vectorized<minimum<T>>; });
}

void decode_max(Decoder& decoder) {
  decode_binary(decoder, []<class T>(T) { return vectorized<maximum<T>>; });
}

void decode_neg(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const Operation subtract = by_width(type, []<class T>(T) { return vectorized<difference<T>>; });
  decoder.set_result(decoder.apply(subtract, {decoder.constant(0, width_of(type)), decoder.input(1, type)}), type);
}

void decode_abs(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const Operation operation = type.size == 8 ? per_lane<absolute<s64>> : vectorized<absolute<s32>>;
  decoder.set_result(decoder.apply(operation, {decoder.extended_input(1, type)}), type);
}

void decode_sad(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const Operation operation = by_integer(type, []<class T>(T) { return per_lane<distance_plus<T>>; });
  decoder.set_result(decoder.apply(operation, {decoder.extended_input(1, type), decoder.extended_input(2, type),
                                               decoder.input(3, type)}),
                     type);
}

template <unsigned count>
void decode_dot_product(Decoder& decoder) {
  const ptx::Type a = decoder.take_type(), b = decoder.take_type();
  const Value signs = decoder.constant((a.is_signed() ? 1 : 0) | (b.is_signed() ? 2 : 0), Width::word);
  Value bytes = decoder.input(2, b);
  if (count == 2 && decoder.take_any({"lo", "hi"}) == "hi") bytes = decoder.apply(vectorized<high_half>, {bytes});
  decoder.set_result(
      decoder.apply(vectorized<dot_product<count>>, {decoder.input(1, a), bytes, decoder.input(3, a), signs}), a);
}

/// Of the video instructions, these are all that CUDA's SIMD intrinsics still compile to.
template <unsigned count>
void decode_vabsdiff(Decoder& decoder) {
  if (!decoder.take("u32") || !decoder.take("u32") || !decoder.take("u32"))
    throw Unsupported("its type is not supported");
  const Value sums = decoder.constant(decoder.take("add") ? 1 : 0, Width::predicate);
  const auto word = [&](std::size_t index) { return decoder.input(index, types::b32); };
  decoder.set_result(decoder.apply(per_lane<part_distances<count>>, {word(1), word(2), word(3), sums}), types::b32);
}

constexpr InstructionKind rows[] = {
    {"add", decode_add<false>},
    {"addc", decode_add<false>},
    {"sub", decode_add<true>},
    {"subc", decode_add<true>},
    {"mul", decode_mul},
    {"mul24", decode_mul},
    {"mad", decode_mad},
    {"madc", decode_mad},
    {"mad24", decode_mad},
    {"div", decode_div},
    {"rem", decode_div},
    {"min", decode_min},
    {"max", decode_max},
    {"neg", decode_neg},
    {"abs", decode_abs},
    {"sad", decode_sad},
    {"dp4a", decode_dot_product<4>},
    {"dp2a", decode_dot_product<2>},
    {"vabsdiff2", decode_vabsdiff<2>},
    {"vabsdiff4", decode_vabsdiff<4>},
};

}  // namespace

InstructionRows integer_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
