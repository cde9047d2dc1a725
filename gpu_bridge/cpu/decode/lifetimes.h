#pragma once

#include <vector>

#include "gpu_bridge/cpu/decode/passes.h"

namespace gpuvp::bridge::cpu {

/// How a function's segments use one virtual register.
struct Lifetime {
  u32 reads = 0, writes = 0;
  /// No thread holds a value in it outside these segments.
  u32 first_segment = Segment::none, last_segment = 0;
  bool crosses_segments = false;
  bool is_live_at_entry = false;  ///< it may be read before the function writes it

  /// Wherever it is read it holds what its one step last gave, and that step's own settled inputs are unchanged.
  bool is_settled() const { return writes == 1 && !is_live_at_entry; }
};

std::vector<Lifetime> find_lifetimes(const Draft& draft);

/// Calls `visit(slot)` for each register that `step` reads.
template <class Visit>
void for_each_read(Step& step, Visit visit) {
  if (step.guard.is_present && step.guard.predicate.bank == Bank::registers) visit(step.guard.predicate);
  for (Slot& input : step.input_slots()) {
    if (input.bank == Bank::registers) visit(input);
  }
}

template <class Visit>
void for_each_write(Step& step, Visit visit) {
  for (Slot& output : step.output_slots()) {
    if (output.bank == Bank::registers) visit(output);
  }
}

/// The register that the segment's branch reads, or null.
inline Slot* branch_register(Segment& segment) {
  Slot& predicate = segment.branch.predicate;
  return segment.branch.is_present && predicate.bank == Bank::registers ? &predicate : nullptr;
}

/// Whether all that the step does is to give one register a new value.
inline bool only_computes(const Step& step) {
  return step.variation != Variation::unpredictable && !step.guard.is_present && step.outputs == 1 &&
         step.operands[0].bank == Bank::registers;
}

/// One of `steps` that gives the same result as `step`, which only computes, or null.
const Step* find_same(std::span<const Step> steps, const Step& step);

std::vector<std::vector<u32>> predecessors_of(std::vector<Segment>& segments);

}  // namespace gpuvp::bridge::cpu
