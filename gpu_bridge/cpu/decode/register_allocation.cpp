#include <algorithm>

#include "gpu_bridge/cpu/decode/passes.h"

namespace gpuvp::bridge::cpu {
namespace {

constexpr u32 unplaced = ~u32{0};

struct Register {
  u32 first_segment = Segment::none;
  bool starts_written = false;  ///< its first use writes it for all lanes that run there
  bool spans_segments = false;
  u32 uses_left = 0;
  u32 offset = unplaced;

  bool is_short_lived() const { return starts_written && !spans_segments; }
  /// All lanes start in the first segment, so what that writes first is never read unwritten.
  bool needs_zeroing() const { return uses_left > 0 && !is_short_lived() && !(starts_written && first_segment == 0); }
};

/// Calls `visit(register, is_written_whole)` in the order of execution, and `end_step()` after each step.
template <class Visit, class EndStep>
void for_each_use(Segment& segment, Visit visit, EndStep end_step) {
  for (Step& step : segment.steps) {
    if (step.guard.is_present) visit(step.guard.offset, false);
    for (Slot& input : std::span(step.operands).subspan(step.outputs, step.inputs)) {
      if (input.bank == Bank::registers) visit(input.offset, false);
    }
    for (Slot& output : std::span(step.operands).first(step.outputs)) {
      if (output.bank == Bank::registers) visit(output.offset, !step.guard.is_present);
    }
    end_step();
  }
  if (segment.branch.is_present) visit(segment.branch.offset, false);
  end_step();
}

std::vector<Register> survey(Function& function, std::size_t count) {
  std::vector<Register> registers(count);
  for (u32 number = 0; number < function.segments.size(); ++number) {
    const auto note = [&](u32 used, bool is_written_whole) {
      Register& usage = registers[used];
      if (usage.uses_left++ == 0) {
        usage.first_segment = number;
        usage.starts_written = is_written_whole;
      }
      usage.spans_segments = usage.spans_segments || usage.first_segment != number;
    };
    for_each_use(function.segments[number], note, [] {});
  }
  return registers;
}

/// Lanes that are not running a segment have no value in a register that lives within it.
void mark_spare_lanes(Function& function, const std::vector<Register>& registers) {
  for (Segment& segment : function.segments) {
    for (Step& step : segment.steps) {
      const Slot output = step.operands[0];
      if (step.outputs == 1 && !step.guard.is_present && output.bank == Bank::registers &&
          registers[output.offset].is_short_lived()) {
        step.spare_lanes = all_lanes;
      }
    }
  }
}

class FramePlaces {
 public:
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
  u32 rows() const { return rows_; }

 private:
  u32 rows_ = 0;
  std::array<std::vector<u32>, 3> free_;
};

}  // namespace

void allocate_registers(Function& function, std::span<const Width> widths) {
  std::vector<Register> registers = survey(function, widths.size());
  mark_spare_lanes(function, registers);
  FramePlaces places;
  const auto place_all = [&](auto is_wanted) {
    for (std::size_t number = 0; number < registers.size(); ++number) {
      Register& usage = registers[number];
      if (usage.uses_left > 0 && usage.offset == unplaced && is_wanted(usage))
        usage.offset = places.take(widths[number]);
    }
  };
  place_all([](const Register& usage) { return usage.needs_zeroing(); });
  function.zeroed_rows = places.rows();
  place_all([](const Register& usage) { return !usage.is_short_lived(); });

  std::vector<u32> dead;
  const auto assign = [&](u32& used, bool /*is_written_whole*/) {
    Register& usage = registers[used];
    if (usage.offset == unplaced) usage.offset = places.take(widths[used]);
    if (--usage.uses_left == 0 && usage.is_short_lived()) dead.push_back(used);
    used = usage.offset;
  };
  const auto release_dead = [&] {
    for (const u32 number : dead) places.give_back(widths[number], registers[number].offset);
    dead.clear();
  };
  for (Segment& segment : function.segments) for_each_use(segment, assign, release_dead);
  function.register_rows = places.rows();
}

}  // namespace gpuvp::bridge::cpu
