#pragma once

#include <map>
#include <optional>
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
  Execute choose(Handler handler) const {
    return use_avx2_ && handler.avx2 != nullptr ? handler.avx2 : handler.portable;
  }
  Value constant(u64 bits, Width width);
  /// Nothing unless `slot` is a constant's.
  std::optional<u64> constant_bits(Slot slot) const;
  /// A place in the uniform bank, for a prelude to write.
  Slot new_uniform(Width width);
  Preludes& preludes() { return kernel_.preludes; }
  u32 next_site() { return kernel_.site_count++; }

 private:
  const ptx::Program& program_;
  bool use_avx2_;
  std::vector<const ptx::Symbol*> functions_;
  ptx::Layout shared_layout_;
  Kernel kernel_;
  std::map<std::pair<u64, Width>, Slot> constants_;
  std::map<u32, u64> constant_at_offset_;
};

}  // namespace gpuvp::bridge::cpu
