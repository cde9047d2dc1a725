#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "gpu_bridge/cpu/decode/kernel_builder.h"
#include "gpu_bridge/cpu/decode/names.h"

namespace gpuvp::bridge::cpu {

/// Turns one PTX function into segments of steps. A Decoder does each instruction.
class FunctionBuilder {
 public:
  FunctionBuilder(KernelBuilder& kernel, const ptx::Symbol& symbol);
  Function build();

  KernelBuilder& kernel() const { return kernel_; }
  const Names& names() const { return names_; }
  bool is_kernel() const { return source_.is_kernel; }
  const ptx::Symbol* find_symbol(std::string_view name) const { return kernel_.program().find(unit_, name); }

  Value new_temporary(Width width);
  Value register_of(Names::Found found);
  Value carry_flag();
  /// Where a local variable, or a parameter of a call, lies in the function's frame.
  std::optional<Parameter> frame_place(const ptx::Variable& variable) const;
  std::optional<u64> kernel_parameter_offset(const ptx::Variable& variable) const;
  /// Returns its index in Function::calls.
  u32 add_call(Signature call);

  /// The segment that steps are added to. The reference lasts until another segment is asked for.
  Segment& segment() { return function_.segments[segment_]; }
  /// The number of the segment that starts at `label`.
  u32 segment_at(const ptx::Label& label);
  /// Starts a new segment, which follows this one unless no lane can get past its last step.
  void end_segment(bool falls_through);

 private:
  void lay_out_frame();
  void decode(const ptx::Instruction& instruction, u32 index);
  u32 new_segment();

  KernelBuilder& kernel_;
  std::size_t unit_;
  const ptx::Function& source_;
  Names names_;
  ptx::Layout frame_, kernel_parameters_;
  Function function_;
  u32 segment_ = 0;
  std::unordered_map<u32, u32> segment_of_instruction_;

  std::vector<Width> widths_;  ///< by virtual register
  std::map<std::pair<const ptx::Variable*, u32>, Value> registers_;
  std::optional<Value> carry_flag_;
};

}  // namespace gpuvp::bridge::cpu
