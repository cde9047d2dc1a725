#pragma once

#include <cstring>

#include "gpu_bridge/cpu/block.h"
#include "gpu_bridge/cpu/instructions/lanewise.h"
#include "gpu_bridge/cpu/memory/access.h"

/// Makes the step of an atomic update out of a function from the old value and the operands to the new value.
namespace gpuvp::bridge::cpu {

/// Changes the value at `place`, and returns the old one.
template <class T, auto combine>
WordFor<T> update_with(std::byte* place, u64 operand, u64 replacement) {
  T old;
  std::memcpy(&old, place, sizeof old);
  const auto value = [](u64 bits) { return from_word<T>(static_cast<WordFor<T>>(bits)); };
  T updated;
  if constexpr (std::is_invocable_v<decltype(combine), T, T>) {
    updated = combine(old, value(operand));
  } else {
    updated = combine(old, value(operand), value(replacement));
  }
  std::memcpy(place, &updated, sizeof updated);
  return to_word(old);
}

template <class T, auto combine>
void apply_updates(std::span<const Update> updates) {
  for (const Update& update : updates) update_with<T, combine>(update.place, update.operand, 0);
}

/// The step's values are the operand, and for cas the replacement. It has an output if the old value is used.
template <class T, auto combine>
void atomic(Warp& warp, const Step& step) {
  using Word = WordFor<T>;
  const Word *operands = warp.lanes<Word>(step.values().front()),
             *replacements = warp.lanes<Word>(step.values().back());
  Lanes<Word> unused;
  Word* olds = step.outputs > 0 ? warp.lanes<Word>(step.operands[0]) : unused.data();
  for_each_stretch(warp, step, Intent::update, [&](const Accesses& accesses) {
    if (const Mapping* mapping = accesses.site->mapping; mapping != nullptr && !step.is_ordered) {
      Update* update = warp.block().put_off(*mapping, apply_updates<T, combine>, std::popcount(accesses.lanes));
      if (update != nullptr) {
        return accesses.for_each([&](unsigned lane, std::byte* place) { *update++ = {place, operands[lane]}; });
      }
    }
    for (const unsigned lane : LanesOf{accesses.lanes}) {
      olds[lane] = update_with<T, combine>(accesses.place(lane), operands[lane], replacements[lane]);
    }
  });
}

}  // namespace gpuvp::bridge::cpu
