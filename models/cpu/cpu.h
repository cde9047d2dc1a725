#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/units.h"
#include "models/cpu/address_space.h"
#include "models/cpu/registers.h"

namespace gpuvp::models {

/// Why a core handed a thread back.
struct Trap {
  enum class Kind : std::uint8_t { none, system_call, memory_fault, bus_error, illegal_instruction, breakpoint };

  Kind kind = Kind::none;
  std::uint64_t instructions = 0;  ///< executed before it
  Access access = Access::read;    ///< of a memory fault or a bus error
  std::uint64_t address = 0;       ///< likewise
  std::uint32_t encoding = 0;      ///< of an illegal instruction
};

/// A core, as the software that runs on it sees it. All calls but `wake` and `inspect` come from the core's own thread,
/// and those that take simulated time return when it has passed.
class Cpu {
 public:
  virtual ~Cpu() = default;

  virtual unsigned index() const = 0;

  /// Runs user code for one quantum, or until `deadline` or a trap if that is sooner.
  virtual Trap execute(Registers& registers, AddressSpace& space, Time deadline) = 0;

  // A 64-bit device register, by physical address. A bus error is a wiring mistake here, and fatal.
  virtual std::uint64_t read_register(std::uint64_t address) = 0;
  virtual void write_register(std::uint64_t address, std::uint64_t value) = 0;
  /// A debugger's access, by physical address. It takes no time and has no side effects. False if it is refused.
  virtual bool inspect(Access access, std::uint64_t address, std::span<std::byte> data) = 0;

  virtual void spend(Time time) = 0;
  /// Does nothing until `deadline`, an interrupt or `wake`.
  virtual void idle_until(Time deadline) = 0;
  virtual void wake() = 0;
  virtual bool interrupt_pending() const = 0;
};

}  // namespace gpuvp::models
