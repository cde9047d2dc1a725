#pragma once

#include <cstdint>

#include "models/cpu/instruction_engine.h"

namespace gpuvp::models {

/// An instruction word, with access to its fields.
struct Encoding {
  std::uint32_t word;

  unsigned field(unsigned lowest_bit, unsigned width) const { return word >> lowest_bit & ((1U << width) - 1); }
  bool bit(unsigned position) const { return field(position, 1) != 0; }
  bool matches(std::uint32_t mask, std::uint32_t value) const { return (word & mask) == value; }
  // The architecture's usual places of the destination and the two sources.
  unsigned rd() const { return field(0, 5); }
  unsigned rn() const { return field(5, 5); }
  unsigned rm() const { return field(16, 5); }
};

struct SystemRegisters {
  unsigned core = 0;
  std::uint64_t timer_count = 0;
};

/// Executes one of the instructions that the engine lacks: reads of system registers, the LSE atomics, and some
/// saturating NEON arithmetic. Returns `budget_spent` if it did, and has then advanced the program counter.
StopReason emulate_instruction(Encoding instruction, Registers& registers, CoreServices& core,
                               const SystemRegisters& system);

/// The NEON part of the above. False if the instruction is none of them.
bool emulate_neon(Encoding instruction, Registers& registers);

}  // namespace gpuvp::models
