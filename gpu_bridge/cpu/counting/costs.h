#pragma once

#include <unordered_map>
#include <vector>

#include "gpu_bridge/cpu/counting/machine_code.h"

namespace gpuvp::bridge::cpu {
namespace counting {

/// What a memory instruction does, as far as its cost depends on it.
struct MemoryInstruction {
  enum class Kind : u8 {
    load,
    uncached_load,  ///< it goes past the L1 cache
    store,
    atomic,
    increment,        ///< an atomic whose lanes shared memory counts in one pass
    floating_atomic,  ///< in shared memory, a loop of compare and swap
    combined_atomic,  ///< the compiler sees that all lanes have one address, and lets one lane act for all
  };

  bool is_atomic() const { return kind >= Kind::atomic; }

  Kind kind = Kind::load;
  bool is_guarded = false;
  bool is_copy = false;  ///< from global to shared memory. Only its load is counted
  u32 size = 0;          ///< in bytes, of one lane's access
  u32 segment = 0;
  u32 region = 0;  ///< none if nothing waits for it
};

struct SegmentCost {
  u32 instructions = 0;  ///< of PTX
  Work work;
};

}  // namespace counting

/// All that can be known of a kernel's cost before it runs.
struct KernelCosts {
  std::vector<counting::SegmentCost> segments;
  std::vector<counting::MemoryInstruction> memory_instructions;
  /// Indices into `memory_instructions`. Those that the compiler does away with have none.
  std::unordered_map<const ptx::Instruction*, u32> index_of;
  std::vector<double> memory_waits;  ///< of each region
  u64 static_shared = 0;
};

}  // namespace gpuvp::bridge::cpu
