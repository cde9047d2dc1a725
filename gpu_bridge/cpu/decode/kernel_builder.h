#pragma once

#include <map>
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
  /// In a long kernel, instructions that are far apart share a site.
  u8 next_site() { return static_cast<u8>(sites_++); }

 private:
  const ptx::Program& program_;
  bool use_avx2_;
  std::vector<const ptx::Symbol*> functions_;
  ptx::Layout shared_layout_;
  Kernel kernel_;
  std::map<std::pair<u64, Width>, u32> constant_offsets_;
  u32 sites_ = 0;
};

}  // namespace gpuvp::bridge::cpu
