#include "models/cpu/emulated_instructions.h"

#include <algorithm>
#include <array>
#include <optional>

namespace gpuvp::models {
namespace {

/// Register 31 is the zero register in data, and the stack pointer in an address.
constexpr unsigned register_31 = 31;

std::uint64_t get(const Registers& registers, unsigned number) {
  return number >= register_31 ? 0 : registers.x[number];
}

void set(Registers& registers, unsigned number, std::uint64_t value) {
  if (number < register_31) registers.x[number] = value;
}

std::uint64_t address_operand(const Registers& registers, Encoding instruction) {
  return instruction.rn() == register_31 ? registers.sp : registers.x[instruction.rn()];
}

std::uint64_t truncated(std::uint64_t value, unsigned size) { return value & ~std::uint64_t{0} >> (64 - 8 * size); }

std::span<std::byte> low_bytes(std::uint64_t& value, unsigned size) {
  return std::as_writable_bytes(std::span(&value, 1)).first(size);
}

std::optional<std::uint64_t> system_register(Encoding instruction, const SystemRegisters& system) {
  constexpr std::uint32_t any_destination = 0xffffffe0;
  constexpr std::uint64_t cortex_a72 = 0x410fd083;  // an Armv8.0 core, as this one is
  constexpr std::uint64_t reserved_one = 1U << 31;
  if (instruction.matches(any_destination, 0xd53be040)) return system.timer_count;          // CNTVCT_EL0
  if (instruction.matches(any_destination, 0xd5380000)) return cortex_a72;                  // MIDR_EL1
  if (instruction.matches(any_destination, 0xd53800a0)) return reserved_one | system.core;  // MPIDR_EL1
  return std::nullopt;
}

/// LDADD, LDCLR, LDEOR, LDSET, LDSMAX, LDSMIN, LDUMAX, LDUMIN and SWP, in the order of their codes.
std::uint64_t combine(unsigned operation, std::uint64_t old, std::uint64_t operand, unsigned size) {
  const auto sign_at_top = [&](std::uint64_t value) { return static_cast<std::int64_t>(value << (64 - 8 * size)); };
  const bool signed_less = sign_at_top(old) < sign_at_top(operand);
  const std::array results{old + operand,
                           old & ~operand,
                           old ^ operand,
                           old | operand,
                           signed_less ? operand : old,
                           signed_less ? old : operand,
                           std::max(old, operand),
                           std::min(old, operand),
                           operand};
  return results[operation];
}

StopReason read_modify_write(Encoding instruction, Registers& registers, CoreServices& core) {
  constexpr unsigned swap = 8;
  constexpr unsigned load_acquire = 12;  // LDAPR
  const unsigned operation = instruction.field(12, 4);
  if (operation > swap && operation != load_acquire) return StopReason::unknown_instruction;

  const unsigned size = 1U << instruction.field(30, 2);
  const std::uint64_t address = address_operand(registers, instruction);
  std::uint64_t old = 0;
  if (!core.access(Access::read, address, low_bytes(old, size))) return StopReason::access_refused;
  if (operation != load_acquire) {
    std::uint64_t result = combine(operation, old, truncated(get(registers, instruction.rm()), size), size);
    if (!core.access(Access::write, address, low_bytes(result, size))) return StopReason::access_refused;
  }
  set(registers, instruction.rd(), old);
  return StopReason::budget_spent;
}

/// CAS has one word, and CASP two.
StopReason compare_and_swap(Encoding instruction, Registers& registers, CoreServices& core, unsigned size,
                            unsigned words) {
  const std::uint64_t address = address_operand(registers, instruction);
  std::array<std::uint64_t, 2> old{};
  bool equal = true;
  for (unsigned i = 0; i < words; ++i) {
    if (!core.access(Access::read, address + i * size, low_bytes(old[i], size))) return StopReason::access_refused;
    equal = equal && old[i] == truncated(get(registers, instruction.rm() + i), size);
  }
  for (unsigned i = 0; equal && i < words; ++i) {
    std::uint64_t value = get(registers, instruction.rd() + i);
    if (!core.access(Access::write, address + i * size, low_bytes(value, size))) return StopReason::access_refused;
  }
  for (unsigned i = 0; i < words; ++i) set(registers, instruction.rm() + i, old[i]);
  return StopReason::budget_spent;
}

StopReason execute(Encoding instruction, Registers& registers, CoreServices& core, const SystemRegisters& system) {
  if (const std::optional<std::uint64_t> value = system_register(instruction, system)) {
    set(registers, instruction.rd(), *value);
    return StopReason::budget_spent;
  }
  if (instruction.matches(0x3f200c00, 0x38200000)) return read_modify_write(instruction, registers, core);
  if (instruction.matches(0x3fa07c00, 0x08a07c00)) {
    return compare_and_swap(instruction, registers, core, 1U << instruction.field(30, 2), 1);
  }
  if (instruction.matches(0xbfa07c00, 0x08207c00)) {
    return compare_and_swap(instruction, registers, core, instruction.bit(30) ? 8 : 4, 2);
  }
  return emulate_neon(instruction, registers) ? StopReason::budget_spent : StopReason::unknown_instruction;
}

}  // namespace

StopReason emulate_instruction(Encoding instruction, Registers& registers, CoreServices& core,
                               const SystemRegisters& system) {
  const StopReason reason = execute(instruction, registers, core, system);
  if (reason == StopReason::budget_spent) registers.pc += instruction_size;
  return reason;
}

}  // namespace gpuvp::models
