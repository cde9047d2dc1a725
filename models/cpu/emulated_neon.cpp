#include <algorithm>
#include <bit>
#include <cstring>

#include "models/cpu/emulated_instructions.h"

namespace gpuvp::models {
namespace {

/// Holds any lane, and any result before it is saturated.
using Wide = __int128_t;

struct LaneType {
  unsigned bits;
  bool is_signed = true;

  Wide highest() const { return (Wide{1} << (is_signed ? bits - 1 : bits)) - 1; }
  Wide lowest() const { return is_signed ? -highest() - 1 : 0; }
};

Wide get_lane(const Registers::Vector& vector, unsigned lane, LaneType type) {
  Wide value = 0;
  std::memcpy(&value, reinterpret_cast<const std::byte*>(vector.data()) + lane * type.bits / 8, type.bits / 8);
  return value > type.highest() ? value - (Wide{1} << type.bits) : value;
}

void set_lane(Registers::Vector& vector, unsigned lane, LaneType type, Wide value) {
  std::memcpy(reinterpret_cast<std::byte*>(vector.data()) + lane * type.bits / 8, &value, type.bits / 8);
}

Wide saturate(Wide value, LaneType type, Registers& registers) {
  constexpr std::uint32_t saturation_flag = 1U << 27;
  const Wide result = std::clamp(value, type.lowest(), type.highest());
  if (result != value) registers.fpsr |= saturation_flag;
  return result;
}

Wide shift_right_rounding(Wide value, int shift) { return (value + (Wide{1} << (shift - 1))) >> shift; }

bool is_scalar(Encoding instruction) { return instruction.bit(28); }
bool is_128_bit(Encoding instruction) { return !is_scalar(instruction) && instruction.bit(30); }

/// SQDMULL, SQDMLAL and SQDMLSL: `sign` says whether the product is added, subtracted, or the result (0).
bool multiply_long(Encoding instruction, Registers& registers, int sign, bool by_element) {
  const LaneType narrow{8U << instruction.field(22, 2)};
  if (narrow.bits != 16 && narrow.bits != 32) return false;
  const LaneType wide{2 * narrow.bits};
  const unsigned lanes = is_scalar(instruction) ? 1 : 64 / narrow.bits;
  const unsigned first = is_128_bit(instruction) ? lanes : 0;
  // For 16-bit elements, the top bit of the register's number belongs to the index.
  const unsigned element = (instruction.field(11, 1) << 2 | instruction.field(20, 2)) >> (narrow.bits == 16 ? 0 : 1);
  const Registers::Vector& factors =
      registers.v[by_element && narrow.bits == 16 ? instruction.field(16, 4) : instruction.rm()];

  Registers::Vector result{};
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const Wide factor = get_lane(factors, by_element ? element : first + lane, narrow);
    const Wide product =
        saturate(2 * factor * get_lane(registers.v[instruction.rn()], first + lane, narrow), wide, registers);
    const Wide sum = sign == 0 ? product : get_lane(registers.v[instruction.rd()], lane, wide) + sign * product;
    set_lane(result, lane, wide, saturate(sum, wide, registers));
  }
  registers.v[instruction.rd()] = result;
  return true;
}

/// SQRSHL and UQRSHL.
bool shift_by_register(Encoding instruction, Registers& registers) {
  const LaneType type{8U << instruction.field(22, 2), !instruction.bit(29)};
  const unsigned lanes = is_scalar(instruction) ? 1 : (is_128_bit(instruction) ? 128 : 64) / type.bits;
  Registers::Vector result{};
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const Wide value = get_lane(registers.v[instruction.rn()], lane, type);
    const int shift = static_cast<std::int8_t>(get_lane(registers.v[instruction.rm()], lane, type));
    // Beyond these limits Wide would overflow, and the result no longer changes.
    const Wide shifted = shift < 0    ? shift_right_rounding(value, std::min(-shift, 66))
                         : shift < 64 ? value * (Wide{1} << shift)
                                      : std::clamp<Wide>(value, -1, 1) * (Wide{1} << 64);
    set_lane(result, lane, type, saturate(shifted, type, registers));
  }
  registers.v[instruction.rd()] = result;
  return true;
}

/// Scalar SQRSHRN, UQRSHRN and SQRSHRUN.
bool narrow_scalar(Encoding instruction, Registers& registers) {
  const unsigned immediate = instruction.field(16, 7);
  const bool unsigned_result = instruction.bit(29);
  const bool same_signedness = instruction.bit(12);
  if (immediate < 8 || immediate >= 64 || (!unsigned_result && !same_signedness)) return false;
  const LaneType narrow{std::bit_floor(immediate), !unsigned_result};
  const LaneType wide{2 * narrow.bits, !(unsigned_result && same_signedness)};
  const Wide shifted =
      shift_right_rounding(get_lane(registers.v[instruction.rn()], 0, wide), static_cast<int>(wide.bits - immediate));
  Registers::Vector result{};
  set_lane(result, 0, narrow, saturate(shifted, narrow, registers));
  registers.v[instruction.rd()] = result;
  return true;
}

}  // namespace

bool emulate_neon(Encoding instruction, Registers& registers) {
  if (is_scalar(instruction) && !instruction.bit(30)) return false;  // floating point, with the same low bits
  if (instruction.matches(0xaf20fc00, 0x0e20d000)) return multiply_long(instruction, registers, 0, false);
  if (instruction.matches(0xaf20dc00, 0x0e209000))
    return multiply_long(instruction, registers, instruction.bit(13) ? -1 : 1, false);
  if (instruction.matches(0xaf00b400, 0x0f003000))
    return multiply_long(instruction, registers, instruction.bit(14) ? -1 : 1, true);
  if (instruction.matches(0x8f20fc00, 0x0e205c00)) return shift_by_register(instruction, registers);
  if (instruction.matches(0xdf80ec00, 0x5f008c00)) return narrow_scalar(instruction, registers);
  return false;
}

}  // namespace gpuvp::models
