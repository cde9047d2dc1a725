// A step takes over the work of those that computed its inputs, which mostly leaves them unused.

#include <algorithm>

#include "gpu_bridge/cpu/decode/lifetimes.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"

namespace gpuvp::bridge::cpu {
namespace {

constexpr u64 largest_index_shift = 12;

class Fuser {
 public:
  explicit Fuser(const Draft& draft)
      : draft_(draft), lifetimes_(find_lifetimes(draft)), last_writes_(draft.widths.size()) {}

  /// Calls `fuse` for each step in turn.
  void sweep(void (Fuser::*fuse)(Step&)) {
    for (Segment& segment : draft_.function.segments) {
      segment_start_ = position_ + 1;
      for (Step& step : segment.steps) {
        (this->*fuse)(step);
        ++position_;
        for_each_write(step, [&](Slot slot) { last_writes_[slot.offset] = {&step, position_}; });
      }
    }
  }

  /// (x + a) + b becomes x + (a + b), if a and b are uniform. That is how unrolled loops step through memory.
  void gather_uniform_terms(Step& step) {
    const bool is_wide = is(&step, vectorized<sum<u64>>);
    if (!is_wide && !is(&step, vectorized<sum<u32>>)) return;
    if (step.operands[1].bank == Bank::uniform) std::swap(step.operands[1], step.operands[2]);
    const Step* maker = maker_of(step.operands[1]);
    if (maker == nullptr || maker->execute != step.execute || draft_.preludes == nullptr ||
        maker->operands[2].bank != Bank::uniform || step.operands[2].bank != Bank::uniform) {
      return;
    }
    Step terms = *maker;
    terms.operands[1] = step.operands[2];
    step.operands[1] = maker->operands[1];
    step.operands[2] = draft_.kernel.compute_uniform(terms, is_wide ? Width::double_word : Width::word);
  }

  void fold_address(Step& access) {
    if (!access.is_access()) return;
    while (fold_sum(access)) {
    }
    fold_scale(access);
  }

  void fuse_product(Step& step) {
    const bool is_wide = is(&step, vectorized<sum<u64>>);
    if (!is_wide && !is(&step, vectorized<sum<u32>>)) return;
    for (const unsigned side : {1, 2}) {
      const Slot term = step.operands[side], other = step.operands[3 - side];
      const Step* maker = maker_of(term);
      if (maker == nullptr || lifetimes_[term.offset].reads != 1) continue;
      Slot factor = maker->operands[2];
      const Operation* fused = nullptr;
      if (is(maker, vectorized<wide_product<s64, s32>>)) fused = &vectorized<wide_product_plus<s64, s32>>;
      if (is(maker, vectorized<wide_product<u64, u32>>)) fused = &vectorized<wide_product_plus<u64, u32>>;
      if (is(maker, vectorized<product<u64>>)) fused = &vectorized<product_plus<u64>>;
      if (is(maker, vectorized<product<u32>>)) fused = &vectorized<product_plus<u32>>;
      if (const std::optional<u64> distance = shift_of(maker, Width::word); distance && *distance < 32) {
        factor = draft_.kernel.constant(u64{1} << *distance, Width::word).slot;
        fused = &vectorized<product_plus<u32>>;
      }
      if (fused == nullptr) continue;
      step.execute = draft_.kernel.choose(fused->handler);
      step.operands = {step.operands[0], maker->operands[1], factor, other};
      step.inputs = 3;
      return;
    }
  }

 private:
  struct Write {
    Step* step = nullptr;
    u64 position = 0;
  };

  bool is(const Step* step, const Operation& operation) const {
    return step != nullptr && step->execute == draft_.kernel.choose(operation.handler);
  }

  /// The step that computed `slot`, if its inputs still hold what they held then. Otherwise null.
  const Step* maker_of(Slot slot) const {
    if (slot.bank != Bank::registers) return nullptr;
    const Write& write = last_writes_[slot.offset];
    if (write.step == nullptr || !only_computes(*write.step)) return nullptr;
    const bool is_near = write.position >= segment_start_;
    if (!is_near && !lifetimes_[slot.offset].is_settled()) return nullptr;
    const auto is_unchanged = [&](Slot input) {
      if (input.bank != Bank::registers) return input.bank == Bank::uniform;
      const Lifetime& lifetime = lifetimes_[input.offset];
      if (is_near) return last_writes_[input.offset].position < write.position;
      return lifetime.is_settled() || lifetime.writes == 0;
    };
    return std::ranges::all_of(write.step->input_slots(), is_unchanged) ? write.step : nullptr;
  }

  /// By how much `step` shifts a value of that width to the left, if it does so by a constant.
  std::optional<u64> shift_of(const Step* step, Width width) const {
    const Operation& shift = width == Width::word ? vectorized<shifted_left<u32>> : vectorized<shifted_left<u64>>;
    return is(step, shift) ? draft_.kernel.constant_bits(step->operands[2]) : std::nullopt;
  }

  /// Moves a constant term of the index into the offset, or a uniform one into the origin.
  bool fold_sum(Step& access) const {
    Slot &origin = access.input_slots()[0], &index = access.input_slots()[1];
    const Step* maker = maker_of(index);
    const bool is_wide = access.index_kind == IndexKind::double_word;
    if (!is(maker, is_wide ? vectorized<sum<u64>> : vectorized<sum<u32>>)) return false;
    for (const unsigned side : {1, 2}) {
      const Slot term = maker->operands[side];
      if (const std::optional<u64> bits = draft_.kernel.constant_bits(term)) {
        access.immediate += *bits;
      } else if (term.bank == Bank::uniform && draft_.kernel.constant_bits(origin) == 0) {
        origin = term;
      } else {
        continue;
      }
      index = maker->operands[3 - side];
      return true;
    }
    return false;
  }

  /// Looks through what scales and widens the index.
  void fold_scale(Step& access) const {
    Slot& index = access.input_slots()[1];
    const Step* maker = maker_of(index);
    const auto take = [&](u64 shift, IndexKind kind) {
      if (shift + access.index_shift > largest_index_shift) return;
      access.index_shift += shift;
      access.index_kind = kind;
      index = maker->operands[1];
      maker = maker_of(index);
    };
    const Width width = access.index_kind == IndexKind::double_word ? Width::double_word : Width::word;
    if (const std::optional<u64> shift = shift_of(maker, width); shift && *shift < 64) take(*shift, access.index_kind);
    if (width == Width::word) return;

    if (is(maker, vectorized<convert<s64, s32>>)) return take(0, IndexKind::signed_word);
    if (is(maker, vectorized<convert<u64, u32>>)) return take(0, IndexKind::unsigned_word);
    const bool is_signed = is(maker, vectorized<wide_product<s64, s32>>);
    if (!is_signed && !is(maker, vectorized<wide_product<u64, u32>>)) return;
    const u64 scale = draft_.kernel.constant_bits(maker->operands[2]).value_or(0);
    if (std::has_single_bit(scale)) {
      take(std::countr_zero(scale), is_signed ? IndexKind::signed_word : IndexKind::unsigned_word);
    }
  }

  const Draft& draft_;
  std::vector<Lifetime> lifetimes_;
  std::vector<Write> last_writes_;
  u64 position_ = 0;  ///< counts steps
  u64 segment_start_ = 0;
};

}  // namespace

void fuse_steps(const Draft& draft) {
  Fuser(draft).sweep(&Fuser::gather_uniform_terms);
  Fuser(draft).sweep(&Fuser::fold_address);
  remove_unused_steps(draft);
  Fuser(draft).sweep(&Fuser::fuse_product);
}

}  // namespace gpuvp::bridge::cpu
