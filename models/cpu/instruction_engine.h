#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "models/cpu/page_table.h"
#include "models/cpu/registers.h"

namespace gpuvp::models {

class HitTable;

/// The generic timer counts nanoseconds.
inline constexpr std::uint32_t timer_hertz = 1'000'000'000;

/// A reservation ends with each run, so a run must be long enough for a load-exclusive to reach its store.
inline constexpr std::uint64_t least_instructions_per_run = 32;

/// What instructions need of the core that runs them. No call may wait or throw.
class CoreServices {
 public:
  virtual ~CoreServices() = default;

  /// A load or store at a virtual address. False abandons the instruction, leaving the registers as before it.
  virtual bool access(Access access, std::uint64_t address, std::span<std::byte> data) = 0;
  // Two quicker ways, tried first, for a core with caches. Either may be left out, and no time changes.
  virtual HitTable* hits() { return nullptr; }
  /// The bytes to load or store, or null to go through `access`. It runs with the program's rounding mode and flags,
  /// and so must use no floating point.
  virtual std::byte* shortcut(Access /*access*/, std::uint64_t /*address*/, std::size_t /*size*/) { return nullptr; }
  virtual std::optional<std::uint32_t> fetch(std::uint64_t address) = 0;
  virtual std::uint64_t timer_count() const = 0;
};

enum class StopReason : std::uint8_t {
  budget_spent,
  system_call,          ///< the program counter is past the SVC; for the reasons below, it is at the instruction
  access_refused,       ///< CoreServices::access said no
  fetch_refused,        ///< CoreServices::fetch said no
  unknown_instruction,  ///< undefined, or one that the engine leaves to its caller
  breakpoint,
};

struct EngineStop {
  StopReason reason = StopReason::budget_spent;
  std::uint64_t instructions = 0;
};

/// Executes AArch64 user-mode code of one address space, for any of its threads on any core.
class InstructionEngine {
 public:
  virtual ~InstructionEngine() = default;

  /// Runs to the end of the basic block in which `budget` instructions are reached.
  virtual EngineStop run(Registers& registers, CoreServices& core, std::uint64_t budget) = 0;
  virtual EngineStop step(Registers& registers, CoreServices& core) = 0;
  /// Makes the next store-exclusive fail, unless a load-exclusive comes first.
  virtual void drop_reservation() = 0;
  /// The instructions in this range have changed.
  virtual void forget_code(std::uint64_t address, std::uint64_t size) = 0;
};

/// With the start of a HostWindow, loads and stores try there first. With null, all go to CoreServices::access.
std::unique_ptr<InstructionEngine> make_dynarmic_engine(std::byte* host_window);

/// For going over one thread's instructions piece by piece. Its runs look at the budget after every block, and a
/// reservation lasts from one piece to the next. It has no host window.
std::unique_ptr<InstructionEngine> make_piecewise_engine();

}  // namespace gpuvp::models
