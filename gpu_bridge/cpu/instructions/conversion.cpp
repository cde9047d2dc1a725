// Moves and conversions.

#include <algorithm>

#include "gpu_bridge/cpu/instructions/floating_support.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

u64 pack_words(u32 low, u32 high) { return low | u64{high} << 32; }
u32 high_word(u64 pair) { return static_cast<u32>(pair >> 32); }
u16 pack_bytes(u8 low, u8 high) { return static_cast<u16>(low | high << 8); }
u32 high_byte(u16 pair) { return pair >> 8; }

/// Joins `parts` into one value of `size` bytes, the first lowest.
Value pack(Decoder& decoder, std::span<const ptx::Operand> parts, u8 size) {
  if (parts.size() == 1) return decoder.input(parts[0], {ptx::Type::Kind::bits, size});
  const Operation& small = size == 4 ? vectorized<pack_halves> : per_lane<pack_bytes>;
  const std::size_t half = parts.size() / 2;
  return decoder.apply(size == 8 ? vectorized<pack_words> : small,
                       {pack(decoder, parts.first(half), size / 2), pack(decoder, parts.subspan(half), size / 2)});
}

/// The reverse: appends `count` values to `parts`.
void unpack(Decoder& decoder, Value whole, u8 size, std::size_t count, std::vector<Value>& parts) {
  if (count == 1) return parts.push_back(whole);
  const Operation& small = size == 4 ? vectorized<high_half> : per_lane<high_byte>;
  const Value high = decoder.apply(size == 8 ? vectorized<high_word> : small, {whole});
  unpack(decoder, decoder.resize(whole, Width::word, false), size / 2, count / 2, parts);
  unpack(decoder, high, size / 2, count / 2, parts);
}

void decode_mov(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const auto results = decoder.elements(0), sources = decoder.elements(1);
  for (const std::size_t count : {results.size(), sources.size()}) {
    if (count > type.size || !std::has_single_bit(count)) throw Unsupported("so many parts are not supported");
  }
  std::vector<Value> parts;
  unpack(decoder, sources.size() == 1 ? decoder.input(sources[0], type) : pack(decoder, sources, type.size), type.size,
         results.size(), parts);
  for (std::size_t index = 0; index < parts.size(); ++index) decoder.set(results[index], parts[index], type);
}

struct IntegerRange {
  s64 lowest;
  u64 highest;
};

IntegerRange range_of(ptx::Type type) {
  const u64 all_ones = ~u64{0} >> (64 - 8 * type.size);
  return type.is_signed() ? IntegerRange{~static_cast<s64>(all_ones / 2), all_ones / 2} : IntegerRange{0, all_ones};
}

u64 clamped_signed(s64 value, s64 lowest, u64 highest) {
  return value < 0 ? std::max(value, lowest) : std::min<u64>(value, highest);
}

Value integer_to_integer(Decoder& decoder, ptx::Type to, ptx::Type from) {
  Value value = decoder.extended_input(1, from);
  if (decoder.take("sat")) {
    const IntegerRange range = range_of(to);
    const Value wide = decoder.resize(value, Width::double_word, from.is_signed());
    const Value highest = decoder.constant(range.highest, Width::double_word);
    value = from.is_signed() ? decoder.apply(per_lane<clamped_signed>,
                                             {wide, decoder.constant(range.lowest, Width::double_word), highest})
                             : decoder.apply(vectorized<minimum<u64>>, {wide, highest});
  }
  return decoder.extend(decoder.resize(value, width_of(to), from.is_signed()), to);
}

template <class To>
To from_unsigned(u32 value) {
  return static_cast<To>(std::abs(as_double(value)));  // rounding down, the sum in there makes a zero negative
}

template <class To>
Operation conversion_from_integer(ptx::Type from) {
  // The compiler's own vector sequences for the other types do not all heed the rounding mode.
  if (from.size <= 4) return from.is_signed() ? vectorized<convert<To, s32>> : vectorized<from_unsigned<To>>;
  return by_integer(from, []<class From>(From) { return per_lane<convert<To, From>>; });
}

/// Keeps only a trace of the bits that double precision has no room for, so that the value is rounded once.
template <class T>
double odd_if_inexact(T value) {
  constexpr T lost = 0x7FF;
  const bool fits = std::abs(static_cast<double>(value)) < 0x1p53;
  return static_cast<double>(fits || (value & lost) == 0 ? value : (value & ~lost) | (lost + 1));
}

Value integer_to_float(Decoder& decoder, ptx::Type to, ptx::Type from) {
  FloatModifiers modifiers(decoder);
  const Operation operation = is_half(to)
                                  ? by_integer(from, []<class From>(From) { return per_lane<odd_if_inexact<From>>; })
                                  : by_float(to, [&]<class To>(To) { return conversion_from_integer<To>(from); });
  return modifiers.finish(modifiers.rounded(operation, {decoder.extended_input(1, from)}), to);
}

template <class T, char mode>
T integral(T value) {
  // Without vector instructions, rounding would leave a signalling NaN as it is.
  if (std::isnan(value)) return canonical(value + value);
  if constexpr (mode == 'n') return std::nearbyint(value);
  if constexpr (mode == 'z') return std::trunc(value);
  return mode == 'm' ? std::floor(value) : std::ceil(value);
}

/// Applies .rni, .rzi, .rmi or .rpi, if one is there.
Value round_to_integral(Decoder& decoder, Value value, ptx::Type type) {
  const std::string_view mode = decoder.take_any({"rni", "rzi", "rmi", "rpi"});
  if (mode.empty()) return value;
  const auto operation = [&]<class T>(T) {
    if (mode == "rni") return vectorized<integral<T, 'n'>>;
    if (mode == "rzi") return vectorized<integral<T, 'z'>>;
    return mode == "rmi" ? vectorized<integral<T, 'm'>> : vectorized<integral<T, 'p'>>;
  };
  return decoder.apply(by_float(type, operation), {value});
}

template <class T>
u64 clamped_integer(T value, s64 lowest, u64 highest, u64 for_nan) {
  if (std::isnan(value)) return for_nan;
  if (value >= static_cast<double>(highest)) return highest;
  if (value <= static_cast<double>(lowest)) return lowest;
  return value < 0 ? static_cast<u64>(static_cast<s64>(value)) : static_cast<u64>(value);
}

/// The commonest case of `clamped_integer`, in a form that vectorises.
s32 clamped_word(float value) {
  const bool is_too_large = value >= 0x1p31F;
  const float in_range = value > -0x1p31F ? value : -0x1p31F;
  return static_cast<s32>(is_too_large || std::isnan(value) ? 0 : in_range) | (is_too_large ? INT32_MAX : 0);
}

/// The same for the other integers of up to 32 bits. The value is whole already.
template <class T>
u32 clamped_narrow(T value, double lowest, double highest, u32 for_nan) {
  const auto bits = static_cast<u32>(to_word(maximum(minimum<double>(value, highest), lowest) + 0x1.8p52));
  return std::isnan(value) ? for_nan : bits;
}

Value float_to_integer(Decoder& decoder, ptx::Type to, ptx::Type from) {
  const ptx::Type type = computing_type(from);
  const Value value = round_to_integral(decoder, FloatModifiers(decoder).prepare(decoder.input(1, from), from), type);
  if (from == types::f32 && to.is_signed() && to.size == 4) return decoder.apply(vectorized<clamped_word>, {value});

  const IntegerRange range = range_of(to);
  const u64 for_nan = from == types::f64 || to.size == 8 ? u64{1} << (8 * to.size - 1) : 0;
  const auto wide = [&](u64 bits) { return decoder.constant(bits, Width::double_word); };
  if (to.size <= 4) {
    const Value lowest = wide(to_word(static_cast<double>(range.lowest)));
    const Value highest = wide(to_word(static_cast<double>(range.highest)));
    const Operation operation = by_float(type, []<class T>(T) { return vectorized<clamped_narrow<T>>; });
    return decoder.extend(decoder.apply(operation, {value, lowest, highest, decoder.constant(for_nan, Width::word)}),
                          to);
  }
  const Operation operation = by_float(type, []<class T>(T) { return per_lane<clamped_integer<T>>; });
  return decoder.apply(operation, {value, wide(range.lowest), wide(range.highest), wide(for_nan)});
}

float canonical_single(double value) { return canonical(static_cast<float>(value)); }
float flushing_single(double value) { return unless_tiny(static_cast<float>(value), static_cast<float>(2 * value)); }
u32 bf16_as_single(u32 bits) { return bits << 16; }

/// Gives `half`, if it is a NaN, the sign and the payload of the `value` that it was made from.
u16 with_payload(u16 half, double value, u32 fraction_bits) {
  if (!std::isnan(value) || half == 0) return half;
  const u64 bits = to_word(value), payload = (1U << (fraction_bits - 1)) - 1;
  return static_cast<u16>((bits >> 48 & 0x8000) | (half & ~payload) | (bits >> (52 - fraction_bits) & payload));
}

/// A NaN keeps its payload if it comes from double precision or goes there.
Value float_to_float(Decoder& decoder, ptx::Type to, ptx::Type from) {
  if (to == types::f32 && from.kind != ptx::Type::Kind::floating && !decoder.has("ftz")) {
    return decoder.apply(vectorized<bf16_as_single>, {decoder.input(1, from)});
  }
  // The cards ignore .ftz on the way to f16.
  if (is_half(to) && to.kind == ptx::Type::Kind::floating) decoder.take("ftz");

  FloatModifiers modifiers(decoder);
  const auto converted = [&](std::size_t index) {
    Value value = round_to_integral(decoder, modifiers.prepare(decoder.input(index, from), from), computing_type(from));
    if (from == types::f32 && to != types::f32) {
      value = decoder.apply(vectorized<convert<double, float>>, {value});
    } else if (to == types::f32 && from != types::f32) {
      const Operation& from_double =
          modifiers.flushes(to) ? per_lane<flushing_single> : vectorized<convert<float, double>>;
      value = modifiers.rounded(is_half(from) ? vectorized<canonical_single> : from_double, {value});
    }
    const Value result = modifiers.finish(value, to);
    if (!is_half(to) || from != types::f64) return result;
    const Value fraction_bits = decoder.constant(half_format(to).fraction_bits, Width::word);
    return decoder.apply(per_lane<with_payload>, {result, decoder.input(index, from), fraction_bits});
  };
  return to.is_pair ? decoder.apply(vectorized<pack_halves>, {converted(2), converted(1)}) : converted(1);
}

void decode_cvt(Decoder& decoder) {
  const ptx::Type to = decoder.take_type(), from = decoder.take_type();
  if (from.is_pair || (to.is_pair && from != types::f32)) throw Unsupported("its type is not supported");
  const auto from_float = to.is_floating() ? float_to_float : float_to_integer;
  const auto from_integer = to.is_floating() ? integer_to_float : integer_to_integer;
  decoder.set_result((from.is_floating() ? from_float : from_integer)(decoder, to, from), to);
}

constexpr InstructionKind rows[] = {{"mov", decode_mov}, {"cvt", decode_cvt}};

}  // namespace

InstructionRows conversion_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
