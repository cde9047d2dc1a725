#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "gpu_bridge/cpu/code.h"
#include "gpu_bridge/cpu/decode/operation.h"
#include "gpu_bridge/module/ptx_program.h"

namespace gpuvp::bridge::cpu {

/// Decodes a kernel and all that it might call. The result refers to `program`.
/// Throws a RequestError if a function needs more local memory than a thread can have.
Kernel decode_kernel(const ptx::Program& program, const ptx::Symbol& kernel, bool use_avx2);

/// What the functions of one kernel share while they are decoded.
class KernelBuilder {
 public:
  KernelBuilder(const ptx::Program& program, const ptx::Symbol& kernel, bool use_avx2);
  Kernel build();

  const ptx::Program& program() const { return program_; }
  const ptx::Layout& shared_layout() const { return shared_layout_; }
  bool uses_avx2() const { return use_avx2_; }
  Execute choose(Handler handler) const {
    return use_avx2_ && handler.avx2 != nullptr ? handler.avx2 : handler.portable;
  }
  Value constant(u64 bits, Width width);
  /// Nothing unless `slot` is a constant's.
  std::optional<u64> constant_bits(Slot slot) const;
  /// Adds `step`, whose inputs are uniform, to the first prelude that can run it. Returns the place of its result.
  Slot compute_uniform(Step step, Width width);
  bool varies_by_block(Slot uniform) const { return block_values_.contains(uniform.offset); }
  Preludes& preludes() { return kernel_.preludes; }
  void reserve_shared() { kernel_.uses_reserved_shared = true; }
  u32 next_site() { return kernel_.site_count++; }

 private:
  Slot new_uniform(Width width);

  const ptx::Program& program_;
  bool use_avx2_;
  std::vector<const ptx::Symbol*> functions_;
  ptx::Layout shared_layout_;
  Kernel kernel_;
  std::map<std::pair<u64, Width>, Slot> constants_;
  std::map<u32, u64> constant_at_offset_;
  std::set<u32> block_values_;  ///< offsets in the uniform bank
};

}  // namespace gpuvp::bridge::cpu
