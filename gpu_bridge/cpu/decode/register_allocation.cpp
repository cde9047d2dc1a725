#include <algorithm>

#include "gpu_bridge/cpu/decode/lifetimes.h"

namespace gpuvp::bridge::cpu {
namespace {

constexpr u32 unplaced = ~u32{0};

/// Some of a frame's rows, for registers of one sort.
class Pool {
 public:
  explicit Pool(u32& rows) : rows_(rows) {}

  u32 take(Width width) {
    std::vector<u32>& free = free_[static_cast<u8>(width)];
    if (free.empty()) {
      // Predicates come a row of them at a time.
      const u32 places = width == Width::predicate ? warp_size : 1;
      for (u32 place = places; place-- > 0;) free.push_back(rows_ * sizeof(Row) + place * sizeof(LaneMask));
      rows_ += width == Width::double_word ? 2 : 1;
    }
    const u32 offset = free.back();
    free.pop_back();
    return offset;
  }
  void give_back(Width width, u32 offset) { free_[static_cast<u8>(width)].push_back(offset); }

 private:
  u32& rows_;
  std::array<std::vector<u32>, 3> free_;
};

/// Lanes that wait elsewhere have values in registers that cross segments, so steps write only the running lanes of
/// those. The other registers keep apart from them, and may be written whole.
class Allocator {
 public:
  explicit Allocator(const Draft& draft)
      : draft_(draft), lifetimes_(find_lifetimes(draft)), offsets_(draft.widths.size(), unplaced) {}

  void run() {
    std::span<Step> prelude;
    if (draft_.preludes != nullptr) prelude = draft_.preludes->thread;
    for (const Step& step : prelude) lifetimes_[step.operands[0].offset] = {.crosses_segments = true};

    for (u32 index = 0; index < lifetimes_.size(); ++index) {
      if (lifetimes_[index].is_live_at_entry) offsets_[index] = crossing_.take(draft_.widths[index]);
    }
    draft_.function.zeroed_rows = draft_.function.register_rows;
    for (Step& step : prelude) {
      offsets_[step.operands[0].offset] = kept_.take(draft_.widths[step.operands[0].offset]);
      place(step);
    }
    share_crossing_places();
    for (Segment& segment : draft_.function.segments) {
      for (Step& step : segment.steps) place(step);
      if (Slot* predicate = branch_register(segment)) place(*predicate, 1);
      release_finished();
    }
  }

 private:
  void share_crossing_places() {
    const std::size_t segments = draft_.function.segments.size();
    std::vector<std::vector<u32>> starting(segments), ending(segments);
    for (u32 index = 0; index < lifetimes_.size(); ++index) {
      const Lifetime& lifetime = lifetimes_[index];
      if (!lifetime.crosses_segments || lifetime.first_segment == Segment::none) continue;
      if (offsets_[index] == unplaced) starting[lifetime.first_segment].push_back(index);
      ending[lifetime.last_segment].push_back(index);
    }
    for (std::size_t segment = 0; segment < segments; ++segment) {
      for (const u32 index : starting[segment]) offsets_[index] = crossing_.take(draft_.widths[index]);
      for (const u32 index : ending[segment]) crossing_.give_back(draft_.widths[index], offsets_[index]);
    }
  }

  void place(Step& step) {
    const bool is_guarded = step.guard.is_present;
    if (step.outputs == 1 && !is_guarded && step.operands[0].bank == Bank::registers &&
        !lifetimes_[step.operands[0].offset].crosses_segments) {
      step.spare_lanes = all_lanes;
    }
    for_each_read(step, [&](Slot& slot) { place(slot, 1); });
    for_each_write(step, [&](Slot& slot) { place(slot, is_guarded ? 2 : 1); });
    release_finished();
  }

  /// `uses` is how often the register's Lifetime counted this one.
  void place(Slot& slot, u32 uses) {
    const u32 index = slot.offset;
    if (const Lifetime& lifetime = lifetimes_[index]; !lifetime.crosses_segments) {
      if (offsets_[index] == unplaced) offsets_[index] = passing_.take(draft_.widths[index]);
      if ((uses_so_far_[index] += uses) == lifetime.reads + lifetime.writes) finished_.push_back(index);
    }
    slot.offset = offsets_[index];
  }

  void release_finished() {
    for (const u32 index : finished_) passing_.give_back(draft_.widths[index], offsets_[index]);
    finished_.clear();
  }

  const Draft& draft_;
  std::vector<Lifetime> lifetimes_;
  std::vector<u32> offsets_;
  std::vector<u32> uses_so_far_ = std::vector<u32>(offsets_.size());
  std::vector<u32> finished_;
  Pool kept_{draft_.function.register_rows};  ///< what the thread prelude writes
  Pool crossing_{draft_.function.register_rows};
  Pool passing_{draft_.function.register_rows};
};

}  // namespace

void allocate_registers(const Draft& draft) { Allocator(draft).run(); }

}  // namespace gpuvp::bridge::cpu
