// Logic, shifts and bit fields.

#include <algorithm>

#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/instructions/table.h"

namespace gpuvp::bridge::cpu {
namespace {

u64 low_ones(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

template <class T>
T shifted_right(T value, std::make_unsigned_t<T> distance) {
  if constexpr (std::is_signed_v<T>) {
    return value >> minimum<decltype(distance)>(distance, bit_count<T> - 1);
  } else {
    return value >> distance % bit_count<T> & survivors(distance);
  }
}

template <bool is_left, bool clamps>
u32 funnel_shifted(u32 low, u32 high, u32 distance) {
  distance = clamps ? minimum(distance, 32U) : distance % 32;
  const u32 to_right = is_left ? 32 - distance : distance;
  return shifted_right(low, to_right) | shifted_left(high, 32 - to_right);
}

template <class T>
u32 is_zero(T value) {
  return value == 0 ? 1 : 0;
}

u32 looked_up(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c) & -(table >> row & 1);
  }
  return result;
}

template <class T>
u32 ones_in(T value) {
  return std::popcount(value);
}

template <class T>
u32 leading_zeros(T value) {
  return std::countl_zero(value);
}

template <class T>
T reversed(T value) {
  u64 bits = __builtin_bswap64(value);
  bits = (bits & 0x0F0F'0F0F'0F0F'0F0F) << 4 | (bits >> 4 & 0x0F0F'0F0F'0F0F'0F0F);
  bits = (bits & 0x3333'3333'3333'3333) << 2 | (bits >> 2 & 0x3333'3333'3333'3333);
  bits = (bits & 0x5555'5555'5555'5555) << 1 | (bits >> 1 & 0x5555'5555'5555'5555);
  return static_cast<T>(bits >> (64 - bit_count<T>));
}

template <class T>
u32 highest_bit(T value, bool as_shift) {
  const auto bits = static_cast<std::make_unsigned_t<T>>(value < T{0} ? ~value : value);
  if (bits == 0) return ~u32{0};
  return as_shift ? std::countl_zero(bits) : std::bit_width(bits) - 1;
}

/// Of a field's position and length, the cards read only the low byte for a word, and all for a double word.
template <class T>
using FieldNumber = std::conditional_t<sizeof(T) == 8, u32, u8>;

template <class T>
T extracted_field(T value, FieldNumber<T> position, FieldNumber<T> length) {
  if (length == 0) return 0;
  const u32 inside = std::min<u32>(length, bit_count<T> - std::min<u32>(position, bit_count<T>));
  const u64 field = inside == 0 ? 0 : static_cast<u64>(value) >> position & low_ones(inside);
  const bool is_negative =
      std::is_signed_v<T> && (value >> std::min<u64>(u64{position} + length - 1, bit_count<T> - 1) & 1) != 0;
  return static_cast<T>(is_negative ? field | ~low_ones(inside) : field);
}

template <class T>
T inserted_field(T field, T into, FieldNumber<T> position, FieldNumber<T> length) {
  if (position >= bit_count<T>) return into;
  return blend<T>(static_cast<T>(low_ones(length) << position), field << position, into);
}

u32 mask_of_bits(u32 position, u32 length, bool clamps) {
  if (clamps && position >= 32) return 0;
  return static_cast<u32>(low_ones(clamps ? length : length % 32) << position % 32);
}

u32 nth_set_bit(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && has_lane(mask, base) ? base : ~u32{0};
  const s32 direction = offset > 0 ? 1 : -1;
  for (u32 position = base; position < 32; position += direction) {
    if (has_lane(mask, position) && (offset -= direction) == 0) return position;
  }
  return ~u32{0};
}

u32 permuted(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
  for (unsigned index = 0; index < 4; ++index, selectors >>= 4) {
    const auto at_top = static_cast<s32>(((selectors & 4) != 0 ? high : low) << (24 - 8 * (selectors & 3)));
    result |= static_cast<u32>((selectors & 8) != 0 ? at_top >> 31 : at_top) >> 24 << (8 * index);
  }
  return result;
}

/// A mode of prmt is four sets of selectors, of which two bits choose one.
u32 selectors_of_mode(u32 choice, u64 mode) { return static_cast<u16>(mode >> (16 * (choice & 3))); }

/// For an instruction whose operands all have its type.
template <class Choose>
void decode_unary(Decoder& decoder, Choose choose) {
  const ptx::Type type = decoder.take_type();
  decoder.set_result(decoder.apply(by_width(type, choose), {decoder.extended_input(1, type)}), type);
}

template <class Choose>
void decode_logic(Decoder& decoder, const Operation& on_predicates, Choose choose) {
  const ptx::Type type = decoder.take_type();
  const Operation operation = type == types::pred ? on_predicates : by_width(type, choose);
  const Value other = decoder.name() == "not" ? decoder.constant(~u64{0}, width_of(type)) : decoder.input(2, type);
  decoder.set_result(decoder.apply(operation, {decoder.input(1, type), other}), type);
}

void decode_and(Decoder& decoder) {
  decode_logic(decoder, logic::both, []<class T>(T) { return vectorized<bits_and<T>>; });
}

void decode_or(Decoder& decoder) {
  decode_logic(decoder, logic::either, []<class T>(T) { return vectorized<bits_or<T>>; });
}

void decode_xor(Decoder& decoder) {
  decode_logic(decoder, logic::differ, []<class T>(T) { return vectorized<bits_xor<T>>; });
}

void decode_cnot(Decoder& decoder) {
  decode_unary(decoder, []<class T>(T) { return per_lane<is_zero<T>>; });
}

void decode_shift(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const Operation operation = decoder.name() == "shl"
                                  ? by_width(type, []<class T>(T) { return vectorized<shifted_left<T>>; })
                                  : by_integer(type, []<class T>(T) { return vectorized<shifted_right<T>>; });
  const Value distance = decoder.input(2, type.size == 8 ? types::b64 : types::b32);
  decoder.set_result(decoder.apply(operation, {decoder.extended_input(1, type), distance}), type);
}

Value word(Decoder& decoder, std::size_t index) { return decoder.input(index, types::b32); }

void decode_shf(Decoder& decoder) {
  const bool is_left = decoder.take_any({"l", "r"}) == "l", clamps = decoder.take_any({"wrap", "clamp"}) == "clamp";
  const Operation left = clamps ? vectorized<funnel_shifted<true, true>> : vectorized<funnel_shifted<true, false>>;
  const Operation right = clamps ? vectorized<funnel_shifted<false, true>> : vectorized<funnel_shifted<false, false>>;
  decoder.set_result(decoder.apply(is_left ? left : right, {word(decoder, 1), word(decoder, 2), word(decoder, 3)}),
                     decoder.take_type());
}

void decode_lop3(Decoder& decoder) {
  const Value result =
      decoder.apply(vectorized<looked_up>, {word(decoder, 1), word(decoder, 2), word(decoder, 3), word(decoder, 4)});
  decoder.set_result(result, decoder.take_type());
}

void decode_popc(Decoder& decoder) {
  decode_unary(decoder, []<class T>(T) { return vectorized<ones_in<T>>; });
}

void decode_clz(Decoder& decoder) {
  decode_unary(decoder, []<class T>(T) { return per_lane<leading_zeros<T>>; });
}

void decode_brev(Decoder& decoder) {
  decode_unary(decoder, []<class T>(T) { return per_lane<reversed<T>>; });
}

void decode_bfind(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const Value as_shift = decoder.constant(decoder.take("shiftamt") ? 1 : 0, Width::predicate);
  const Operation operation = by_integer(type, []<class T>(T) { return per_lane<highest_bit<T>>; });
  decoder.set_result(decoder.apply(operation, {decoder.input(1, type), as_shift}), types::b32);
}

void decode_bfe(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const Operation operation = by_integer(type, []<class T>(T) { return per_lane<extracted_field<T>>; });
  decoder.set_result(decoder.apply(operation, {decoder.input(1, type), word(decoder, 2), word(decoder, 3)}), type);
}

void decode_bfi(Decoder& decoder) {
  const ptx::Type type = decoder.take_type();
  const Operation operation = by_width(type, []<class T>(T) { return per_lane<inserted_field<T>>; });
  decoder.set_result(
      decoder.apply(operation, {decoder.input(1, type), decoder.input(2, type), word(decoder, 3), word(decoder, 4)}),
      type);
}

void decode_bmsk(Decoder& decoder) {
  const Value clamps = decoder.constant(decoder.take_any({"wrap", "clamp"}) == "clamp" ? 1 : 0, Width::predicate);
  decoder.set_result(decoder.apply(per_lane<mask_of_bits>, {word(decoder, 1), word(decoder, 2), clamps}),
                     decoder.take_type());
}

void decode_fns(Decoder& decoder) {
  decoder.set_result(decoder.apply(per_lane<nth_set_bit>, {word(decoder, 1), word(decoder, 2), word(decoder, 3)}),
                     decoder.take_type());
}

void decode_prmt(Decoder& decoder) {
  constexpr std::pair<std::string_view, u64> modes[] = {
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670}, {"rc8", 0x3333'2222'1111'0000},
      {"ecl", 0x3333'3222'3211'3210}, {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010},
  };
  Value selectors = word(decoder, 3);
  for (const auto& [name, mode] : modes) {
    if (decoder.take(name))
      selectors = decoder.apply(per_lane<selectors_of_mode>, {selectors, decoder.constant(mode, Width::double_word)});
  }
  decoder.set_result(decoder.apply(vectorized<permuted>, {word(decoder, 1), word(decoder, 2), selectors}),
                     decoder.take_type());
}

constexpr InstructionKind rows[] = {
    {"and", decode_and},   {"or", decode_or},     {"xor", decode_xor},     {"not", decode_xor},   {"cnot", decode_cnot},
    {"shl", decode_shift}, {"shr", decode_shift}, {"shf", decode_shf},     {"lop3", decode_lop3}, {"popc", decode_popc},
    {"clz", decode_clz},   {"brev", decode_brev}, {"bfind", decode_bfind}, {"bfe", decode_bfe},   {"bfi", decode_bfi},
    {"bmsk", decode_bmsk}, {"fns", decode_fns},   {"prmt", decode_prmt},
};

}  // namespace

InstructionRows bit_instructions() { return rows; }

}  // namespace gpuvp::bridge::cpu
