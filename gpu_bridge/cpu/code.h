#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "gpu_bridge/cpu/lanes.h"
#include "gpu_bridge/module/ptx_syntax.h"

/// A kernel as it is executed: functions, made of segments, made of steps.
namespace gpuvp::bridge::cpu {

class Warp;
struct Step;

/// The unit in which registers are allocated: 32 bits for each lane.
using Row = Lanes<u32>;

enum class Bank : u32 {
  registers,  ///< of the running call
  constants,  ///< the kernel's literals, repeated for each lane
  exchange,   ///< the warp's Exchange
};

/// Where a value is. Until a function's registers are allocated, `offset` is the number of a virtual register.
struct Slot {
  Bank bank = Bank::constants;
  u32 offset = 0;
};

/// `@p` or `@!p`.
struct Guard {
  bool is_present = false;
  bool is_negated = false;
  u32 offset = 0;  ///< in the register bank
};

/// Does a step for the warp's active lanes, of which there is at least one.
using Execute = void (*)(Warp&, const Step&);

/// One PTX instruction is one step, or a few: modifiers such as .ftz and .sat are steps of their own.
struct Step {
  Execute execute = nullptr;
  Guard guard;
  std::array<Slot, 5> operands;  ///< the outputs, then the inputs
  u8 outputs = 0;
  u8 inputs = 0;
  /// All lanes, if nothing is kept in the idle lanes of its output. Writing those too saves blending.
  LaneMask spare_lanes = 0;

  // Of a memory access.
  ptx::Space space = ptx::Space::generic;
  u8 size = 0;  ///< in bytes, of all elements
  u8 site = 0;  ///< the number of its Site
  bool has_wide_address = false;
  bool is_ordered = false;  ///< volatile, relaxed, acquire or release: other blocks may be meant to see it

  u64 immediate = 0;  ///< an address's offset, or an index into one of the function's tables
  const ptx::Instruction* source = nullptr;
};

/// The part of an SM that an instruction keeps busy.
enum class Pipeline : u8 { integer, fp32, fp64, special, exchange, other };
inline constexpr std::size_t pipeline_count = 6;

/// A place on a critical path, as KernelCounters describes it.
struct PathLength {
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
  bool is_loop_head = false;

  const ptx::Instruction* source = nullptr;  ///< its last instruction, if it has any
  u32 number = 0;                            ///< in the whole kernel
  u32 instructions = 0;                      ///< of PTX
  u32 polls = 0;                             ///< instructions with which a thread might be waiting for another
  PathLength length;
  std::array<u32, pipeline_count> operations{};
  std::vector<u32> indexed_targets;  ///< of a brx.idx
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

struct Kernel {
  std::vector<Function> functions;  ///< the kernel's own, then all that it might call
  std::unordered_map<u64, u32> function_at_address;
  std::vector<Row> constants;
  u32 segment_count = 0;
  u32 site_count = 0;
  u64 static_shared = 0;
  u64 parameter_bytes = 0;
};

/// The most local memory that a thread can have, as on the cards.
inline constexpr u32 local_memory_limit = 512 << 10;

// Generic addresses reach the spaces that are not global through these windows, of 4 GiB each.
inline constexpr u64 shared_window = 0x7E00'0000'0000;
inline constexpr u64 local_window = 0x7E01'0000'0000;
inline constexpr u64 parameter_window = 0x7E02'0000'0000;
constexpr u64 window_of(u64 address) { return address >> 32 << 32; }

}  // namespace gpuvp::bridge::cpu
