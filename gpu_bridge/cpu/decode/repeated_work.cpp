// Most of a short kernel reads parameters and indices and works out addresses, and gets the same in warp after warp.

#include "gpu_bridge/cpu/decode/lifetimes.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"

namespace gpuvp::bridge::cpu {
namespace {

/// Each takes room in every warp, and too many would push a block's registers out of the host's cache.
constexpr std::size_t most_thread_steps = 64;

Variation operator|(Variation a, Variation b) {
  return static_cast<Variation>(static_cast<u8>(a) | static_cast<u8>(b));
}

class Hoister {
 public:
  explicit Hoister(const Draft& draft)
      : draft_(draft),
        lifetimes_(find_lifetimes(draft)),
        replacements_(draft.widths.size()),
        varies_by_thread_alone_(draft.widths.size()) {
    if (draft.preludes == nullptr) return;
    for (const Step& step : draft.preludes->thread) varies_by_thread_alone_[step.operands[0].offset] = true;
  }

  void run() {
    for (Segment& segment : draft_.function.segments) {
      std::vector<Step> kept;
      for (Step& step : segment.steps) {
        if (!takes_away(step)) kept.push_back(step);
      }
      segment.steps = std::move(kept);
    }
    // In a loop with several entries a read may come before its write.
    for (Segment& segment : draft_.function.segments) {
      for (Step& step : segment.steps) for_each_read(step, [&](Slot& slot) { replace(slot); });
      if (Slot* predicate = branch_register(segment)) replace(*predicate);
    }
  }

 private:
  void replace(Slot& slot) const {
    while (slot.bank == Bank::registers && replacements_[slot.offset]) slot = *replacements_[slot.offset];
  }

  Variation variation_of(Slot slot) const {
    if (slot.bank == Bank::uniform) return draft_.kernel.varies_by_block(slot) ? Variation::by_block : Variation::none;
    const bool by_thread = slot.bank == Bank::registers && varies_by_thread_alone_[slot.offset];
    return by_thread ? Variation::by_thread : Variation::by_both;
  }

  bool is_settled(Slot slot) const {
    return slot.bank == Bank::uniform || (slot.bank == Bank::registers && lifetimes_[slot.offset].is_settled());
  }

  bool takes_away(Step& step) {
    for_each_read(step, [&](Slot& slot) { replace(slot); });
    const Slot output = step.operands[0];
    if (!only_computes(step) || !is_settled(output)) return false;
    const u32 result = output.offset;
    const Width width = draft_.widths[result];
    if (step.execute == draft_.kernel.choose(copy_of(width).handler) && is_settled(step.operands[1])) {
      replacements_[result] = step.operands[1];
      return true;
    }
    if (draft_.preludes == nullptr) return false;

    Variation variation = step.variation;
    for (const Slot input : step.input_slots()) variation = variation | variation_of(input);
    if (variation == Variation::by_both) return false;
    if (variation == Variation::by_thread) return keep_for_thread(step);
    replacements_[result] = draft_.kernel.compute_uniform(step, width);
    return true;
  }

  bool keep_for_thread(const Step& step) {
    const u32 result = step.operands[0].offset;
    if (const Step* known = find_same(draft_.preludes->thread, step)) {
      replacements_[result] = known->operands[0];
      return true;
    }
    if (thread_steps_ == most_thread_steps) return false;
    ++thread_steps_;
    varies_by_thread_alone_[result] = true;
    draft_.preludes->thread.push_back(step);
    return true;
  }

  const Draft& draft_;
  std::vector<Lifetime> lifetimes_;
  std::vector<std::optional<Slot>> replacements_;
  std::vector<bool> varies_by_thread_alone_;
  std::size_t thread_steps_ = 0;
};

}  // namespace

void remove_repeated_work(const Draft& draft) { Hoister(draft).run(); }

void remove_unused_steps(const Draft& draft) {
  std::vector<Lifetime> lifetimes = find_lifetimes(draft);
  std::vector<Segment>& segments = draft.function.segments;
  // Backwards, so that what only fed an unused step is found unused too.
  for (std::size_t number = segments.size(); number-- > 0;) {
    std::vector<Step>& steps = segments[number].steps;
    for (std::size_t index = steps.size(); index-- > 0;) {
      Step& step = steps[index];
      if (!only_computes(step) || lifetimes[step.operands[0].offset].reads > 0) continue;
      for_each_read(step, [&](Slot slot) { --lifetimes[slot.offset].reads; });
      step.execute = nullptr;
    }
    std::erase_if(steps, [](const Step& step) { return step.execute == nullptr; });
  }
}

}  // namespace gpuvp::bridge::cpu
