#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gpu_bridge/cpu/lanes.h"
#include "gpu_bridge/module/ptx_syntax.h"

/// A kernel as it is executed: functions, made of segments, made of steps.
namespace gpuvp::bridge::cpu {

class Warp;
struct KernelCosts;
struct Step;

/// The unit in which registers are allocated: 32 bits for each lane.
using Row = Lanes<u32>;

enum class Bank : u32 {
  registers,  ///< of the running call
  uniform,    ///< literals, and what else is the same throughout a block, repeated for each lane
  exchange,   ///< the warp's Exchange
};

/// Where a value is. Until a function's registers are allocated, `offset` is the number of a virtual register.
struct Slot {
  Bank bank = Bank::uniform;
  u32 offset = 0;

  bool operator==(const Slot&) const = default;
};

/// `@p` or `@!p`.
struct Guard {
  bool is_present = false;
  bool is_negated = false;
  Slot predicate;
};

/// Does a step for the warp's active lanes, of which there is at least one.
using Execute = void (*)(Warp&, const Step&);

/// What a step's result depends on, beyond its inputs and the launch. The first four combine as bits.
enum class Variation : u8 {
  none,
  by_thread,  ///< by its index in the block
  by_block,
  by_both,        ///< or by anything else, though computing it has no effect
  unpredictable,  ///< it has effects, so it has to run where it stands
};

/// How the index of an address is read. The sum with a `wrapping_word` is cut to 32 bits.
enum class IndexKind : u8 { wrapping_word, signed_word, unsigned_word, double_word };

/// One PTX instruction is one step, or a few: modifiers such as .ftz and .sat are steps of their own.
struct Step {
  Execute execute = nullptr;
  Guard guard;
  /// All lanes, if nothing is kept in the idle lanes of its output. Writing those too saves blending.
  LaneMask spare_lanes = 0;
  std::array<Slot, 7> operands;  ///< the outputs, then the inputs
  u8 outputs = 0;
  u8 inputs = 0;
  Variation variation = Variation::unpredictable;

  // Of a memory access. Its address is origin + (index << index_shift) + immediate.
  ptx::Space space = ptx::Space::generic;
  u8 size = 0;  ///< in bytes, of all elements
  IndexKind index_kind = IndexKind::double_word;
  u8 index_shift = 0;
  bool is_atomic = false;
  bool is_ordered = false;  ///< volatile, relaxed, acquire or release: other threads may be meant to see it
  u8 computed_outputs = 0;  ///< a bit for each loaded element that is computed with, and not just moved about
  u32 site = 0;             ///< the number of its Site

  u64 immediate = 0;  ///< an address's offset, or an index into one of the function's tables
  const ptx::Instruction* source = nullptr;

  bool is_access() const { return size != 0; }
  Slot origin() const { return operands[outputs]; }  ///< in the uniform bank
  Slot index() const { return operands[outputs + 1]; }
  Slot spread() const { return operands[outputs + 2]; }
  /// What a store or an atomic takes to memory.
  std::span<const Slot> values() const { return std::span(operands).subspan(outputs + 3, inputs - 3); }

  std::span<Slot> output_slots() { return std::span(operands).first(outputs); }
  std::span<Slot> input_slots() { return std::span(operands).subspan(outputs, inputs); }
};

/// A place on a critical path, as KernelCounters describes it.
struct PathLength {
  /// An unrolled loop waits less than once a round, so waits are counted in parts.
  static constexpr u64 parts_of_wait = 16;

  u64 cycles = 0;
  u64 memory_waits = 0;

  void operator+=(const PathLength& other) { *this = {cycles + other.cycles, memory_waits + other.memory_waits}; }
  void raise_to(const PathLength& other) {
    *this = {std::max(cycles, other.cycles), std::max(memory_waits, other.memory_waits)};
  }
};

/// The back end does not know the card, so clocks that count time assume 2 GHz.
inline constexpr u64 cycles_per_nanosecond = 2;

/// Straight-line code: what compilers call a basic block. Only its last step may send lanes elsewhere.
struct Segment {
  static constexpr u32 none = ~u32{0};

  std::vector<Step> steps;
  Guard branch;  ///< if present, the lanes for which it holds go on at `taken`
  u32 taken = none;
  u32 next = none;
  u32 number = 0;        ///< in the whole kernel
  u32 instructions = 0;  ///< of PTX
  u32 polls = 0;         ///< instructions with which a thread might be waiting for another
  bool is_loop_head = false;
  PathLength length;

  bool ends_in_barrier = false;
  /// Each way through the kernel leads into code that comes after this barrier, so no thread may end without it.
  bool is_barrier_for_all = false;
  u32 first_instruction = 0;                 ///< in the function's source, which lacks the last ret
  const ptx::Instruction* source = nullptr;  ///< its last instruction, if it has any
  std::vector<u32> indexed_targets;          ///< of a brx.idx

  /// Calls `visit` with each successor's number, which it may change.
  template <class Visit>
  void for_each_successor(Visit visit) {
    if (taken != none) visit(taken);
    if (next != none) visit(next);
    for (u32& target : indexed_targets) visit(target);
  }
};

/// An argument or a result, in the local memory of a call.
struct Parameter {
  u32 offset = 0;
  u32 size = 0;
};

struct Signature {
  std::vector<Parameter> arguments, results;
};

struct Function {
  const ptx::Unit* unit = nullptr;
  const ptx::Function* source = nullptr;
  /// The first is the entry. Lanes in an earlier segment run first, which makes them catch up with the others.
  std::vector<Segment> segments;
  u32 register_rows = 0;
  u32 zeroed_rows = 0;  ///< the first ones, which might be read before they are written
  u32 local_size = 0;
  u32 local_alignment = 16;
  Signature signature;
  std::vector<Signature> calls;
  std::vector<std::string> unsupported;  ///< what to say of each instruction that cannot be executed
};

/// Steps that were taken out of the kernel's own function, because running them again would change nothing.
struct Preludes {
  std::vector<Step> launch;  ///< write the uniform bank, once
  std::vector<Step> block;   ///< write the uniform bank, for each block
  std::vector<Step> thread;  ///< write registers that a warp then keeps from block to block
};

struct Kernel {
  std::vector<Function> functions;  ///< the kernel's own, then all that it might call
  std::unordered_map<u64, u32> function_at_address;
  Preludes preludes;
  std::vector<Row> uniform_bank;  ///< as it is before the preludes
  std::shared_ptr<const KernelCosts> costs;
  u32 segment_count = 0;
  u32 site_count = 0;
  u64 static_shared = 0;
  bool uses_reserved_shared = false;
  u64 parameter_bytes = 0;
};

/// The most local memory that a thread can have, as on the cards.
inline constexpr u32 local_memory_limit = 512 << 10;

/// Shared memory for cooperative groups. It follows the block's own, in a kernel that asks for it.
inline constexpr u32 reserved_shared = 1024;

// Generic addresses reach the spaces that are not global through these windows, of 4 GiB each.
inline constexpr u64 shared_window = 0x7E00'0000'0000;
inline constexpr u64 local_window = 0x7E01'0000'0000;
inline constexpr u64 parameter_window = 0x7E02'0000'0000;
constexpr u64 window_of(u64 address) { return address >> 32 << 32; }

}  // namespace gpuvp::bridge::cpu
